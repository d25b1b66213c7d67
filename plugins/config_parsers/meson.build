plugin_sources += files(
  'flags.cc',
  'text.cc',
)
