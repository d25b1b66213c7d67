plugin_sources += files(
  'show.cc',
  'stats.cc',
)
