plugin_sources += files(
  'exported.cc',
  'format.cc',
  'pasted.cc',
)
