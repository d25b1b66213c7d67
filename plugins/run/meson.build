plugin_sources += files(
  'bisect.cc',
  'nan_trace.cc',
  'origin.cc',
  'precision.cc',
  'replay.cc',
  'run.cc',
  'values.cc',
)
