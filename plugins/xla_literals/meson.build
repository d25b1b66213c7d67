plugin_sources += files(
  'floats.cc',
  'framed.cc',
  'literal_text.cc',
  'raw.cc',
  'serialized.cc',
)
