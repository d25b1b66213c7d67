plugin_sources += files(
  'index.cc',
  'safetensors.cc',
)
