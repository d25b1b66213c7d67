plugin_sources += files(
  'dump_summary.cc',
  'graph_summary.cc',
  'info.cc',
)
