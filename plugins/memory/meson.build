plugin_sources += files(
  'advice.cc',
  'chart.cc',
  'memory.cc',
  'pasted_report.cc',
  'peak.cc',
  'totals.cc',
)
