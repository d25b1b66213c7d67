plugin_sources += files(
  'advice.cc',
  'chart.cc',
  'formats.cc',
  'memory.cc',
  'pasted_report.cc',
  'peak.cc',
  'totals.cc',
)
