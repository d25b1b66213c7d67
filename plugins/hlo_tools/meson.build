plugin_sources += files(
  'dot.cc',
  'extract.cc',
  'op_filter.cc',
  'ops.cc',
  'verify.cc',
)
