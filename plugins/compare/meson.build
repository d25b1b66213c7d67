plugin_sources += files(
  'diff.cc',
  'hash.cc',
)
