plugin_sources += files(
  'import_config.cc',
)
