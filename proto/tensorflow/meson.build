foreach name : ['graph', 'tensor', 'tf2xla']
  generated = custom_target(
    input: name + '.proto',
    output: [name + '.pb.cc', name + '.pb.h'],
    command: [protoc_command, '@INPUT@'],
  )
  proto_paths += 'tensorflow' / name
  proto_headers += generated[1]
endforeach

# Generated classes register their schema at every start, so these two are kept as descriptors.
saved_model_set = custom_target(
  input: ['objects.proto', 'saved_model.proto'],
  output: 'saved_model.desc',
  command: [protoc, '--proto_path=@SOURCE_ROOT@', '--descriptor_set_out=@OUTPUT@', '@INPUT@'],
)
proto_headers += custom_target(
  input: saved_model_set,
  output: 'saved_model.inc',
  command: [find_program('python3'), '-c', 'import sys; print(*sys.stdin.buffer.read(), sep=",")'],
  feed: true,
  capture: true,
)
