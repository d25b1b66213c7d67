plugin_archives = []
plugin_libraries = []
all_plugins = true
foreach plugin : [
  'compare',
  'config_parsers',
  'convert',
  'expanders',
  'hlo_text',
  'hlo_tools',
  'import_config',
  'info',
  'literal',
  'memory',
  'numpy',
  'protobuf',
  'safetensors',
  'shape',
  'snapshot',
  'viewers',
  'xla_literals',
]
  if get_option(plugin).allowed()
    plugin_sources = []
    subdir(plugin)
    plugin_archives += static_library(plugin, plugin_sources, dependencies: [core_headers, plugin_libraries])
  else
    all_plugins = false
  endif
endforeach

# Whole, because nothing refers to a plugin: it only registers itself.
plugins = declare_dependency(link_whole: plugin_archives, dependencies: plugin_libraries)
