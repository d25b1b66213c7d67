plugin_sources += files(
  'checks.cc',
  'builtins.cc',
  'cublas.cc',
  'cudnn.cc',
  'factors.cc',
  'gpu.cc',
  'lapack.cc',
  'markers.cc',
)
