plugin_sources += files(
  'arrays.cc',
  'diff.cc',
  'hash.cc',
)
