project('fast_float', 'cpp')

headers = declare_dependency(include_directories: 'include')
