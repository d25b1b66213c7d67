unit_sources = files(
  'damage_test.cc',
  'input_lists_test.cc',
  'message_test.cc',
  'number_text_test.cc',
  'parallel_test.cc',
  'registry_test.cc',
  'round_trip_test.cc',
  'source_test.cc',
  'stats_test.cc',
)

unit_tests = executable(
  'unit_tests',
  unit_sources,
  include_directories: include_directories('../..'),
  dependencies: [core, plugins, dependency('gtest_main'), dependency('gmock')],
  # Their time goes into compiling, not running.
  override_options: ['optimization=0'],
)
test('unit', unit_tests, workdir: meson.current_source_dir() / '..', timeout: 120)
