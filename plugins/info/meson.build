plugin_sources += files(
  'arguments.cc',
  'dump_summary.cc',
  'graph_summary.cc',
  'info.cc',
)
