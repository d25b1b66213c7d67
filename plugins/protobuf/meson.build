plugin_sources += files(
  'binary.cc',
  'text.cc',
)
