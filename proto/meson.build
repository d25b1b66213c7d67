protoc_command = [protoc, '--proto_path=@SOURCE_ROOT@', '--cpp_out=@BUILD_ROOT@']
proto_headers = []
proto_paths = []
subdir('xla')
subdir('tensorflow')

# Generated code is included as a system header, which silences its warnings.
proto_units = []
foreach path : proto_paths
  proto_units += configure_file(
    input: unit_template,
    output: path.underscorify() + '.cc',
    configuration: {'INCLUDES': '#include <proto/@0@.pb.cc>'.format(path)},
  )
endforeach
protos = declare_dependency(include_directories: include_directories('..', is_system: true), sources: proto_headers)
