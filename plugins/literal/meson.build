plugin_sources += files(
  'show.cc',
)
