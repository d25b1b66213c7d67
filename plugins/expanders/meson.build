plugin_sources += files(
  'expanders.cc',
)
