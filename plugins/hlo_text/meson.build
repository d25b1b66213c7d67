plugin_sources += files(
  'foreign.cc',
  'hlo.cc',
  'printed_literal.cc',
  'scrape.cc',
  'sentences.cc',
)
