plugin_sources += files(
  'chart.cc',
  'memory.cc',
  'pasted_report.cc',
)
