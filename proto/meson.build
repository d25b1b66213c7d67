protoc_command = [protoc, '--proto_path=@SOURCE_ROOT@', '--cpp_out=@BUILD_ROOT@']
proto_sources = []
proto_headers = []
subdir('xla')
subdir('tensorflow')

# Whole, because types are found by name at run time and nothing else refers to most of them.
protos = declare_dependency(
  link_whole: static_library(
    'protos',
    proto_sources,
    include_directories: include_directories('..'),
    dependencies: protobuf,
    override_options: ['warning_level=0', 'werror=false', 'unity=off'],
  ),
  include_directories: include_directories('..', is_system: true),
  sources: proto_headers,
)
