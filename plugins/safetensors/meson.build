plugin_sources += files(
  'safetensors.cc',
)
