plugin_sources += files(
  'heatmap.cc',
  'histogram.cc',
  'values.cc',
)
