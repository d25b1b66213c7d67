plugin_sources += files(
  'convert.cc',
  'snapshot_modes.cc',
)
