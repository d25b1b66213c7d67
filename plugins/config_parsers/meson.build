plugin_sources += files(
  'flags.cc',
  'json.cc',
  'text.cc',
  'tf2xla.cc',
)
