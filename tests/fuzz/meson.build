fuzzer = static_library('fuzzer', 'fuzz.cc', dependencies: core_headers)
executable('fuzz', link_whole: fuzzer, dependencies: product, link_args: '-fsanitize=fuzzer')
