plugin_sources += files(
  'explain.cc',
  'queries.cc',
)
