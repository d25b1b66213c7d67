plugin_sources += files(
  'info.cc',
)
