project('spdlog', 'cpp')

headers = declare_dependency(include_directories: 'include')
