plugin_sources += files(
  'folder.cc',
  'manifest.cc',
  'pack.cc',
  'skeleton.cc',
  'unpack.cc',
)
