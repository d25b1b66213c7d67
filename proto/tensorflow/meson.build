foreach name : ['graph', 'objects', 'saved_model', 'tensor', 'tf2xla']
  generated = custom_target(
    input: name + '.proto',
    output: [name + '.pb.cc', name + '.pb.h'],
    command: [protoc_command, '@INPUT@'],
  )
  proto_paths += 'tensorflow' / name
  proto_headers += generated[1]
endforeach
