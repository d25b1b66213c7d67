plugin_sources += files(
  'nan_trace.cc',
  'origin.cc',
  'precision.cc',
  'replay.cc',
  'run.cc',
  'values.cc',
)
