project('cxxopts', 'cpp')

headers = declare_dependency(include_directories: 'include')
