plugin_sources += files(
  'nan_trace.cc',
  'origin.cc',
  'replay.cc',
  'run.cc',
  'values.cc',
)
