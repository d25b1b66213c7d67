plugin_sources += files(
  'manifest.cc',
  'pack.cc',
  'skeleton.cc',
  'unpack.cc',
)
