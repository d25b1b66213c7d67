fuzzer = static_library('fuzzer', 'fuzz.cc', dependencies: core_headers)
executable('fuzz', link_whole: fuzzer, dependencies: [core, plugins], link_args: '-fsanitize=fuzzer')
