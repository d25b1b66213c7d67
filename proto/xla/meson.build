foreach name : ['attributes', 'buffers', 'dump', 'hlo', 'shape']
  generated = custom_target(
    input: name + '.proto',
    output: [name + '.pb.cc', name + '.pb.h'],
    command: [protoc_command, '@INPUT@'],
  )
  proto_paths += 'xla' / name
  proto_headers += generated[1]
endforeach
