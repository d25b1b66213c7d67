plugin_sources += files(
  'arrays.cc',
  'diff.cc',
  'dumps.cc',
  'hash.cc',
  'passes.cc',
  'programs.cc',
)
