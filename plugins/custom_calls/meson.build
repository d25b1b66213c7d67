plugin_sources += files(
  'cublas.cc',
  'cudnn.cc',
  'factors.cc',
  'gpu.cc',
  'lapack.cc',
  'markers.cc',
)
