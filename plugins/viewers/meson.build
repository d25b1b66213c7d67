plugin_sources += files(
  'values.cc',
)
