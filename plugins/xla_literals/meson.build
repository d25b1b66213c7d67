plugin_sources += files(
  'literal_text.cc',
)
