project('xxhash', 'cpp')

headers = declare_dependency(include_directories: '.')
