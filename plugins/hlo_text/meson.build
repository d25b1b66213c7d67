plugin_sources += files(
  'foreign.cc',
  'hlo.cc',
  'scrape.cc',
)
