python = find_program('python3')
add_test_setup('checked', env: {'XLATOOL_CHECK_INVARIANTS': '1'}, is_default: true)

test('include rules', python, args: [files('include_rules.py'), meson.project_source_root()])

if plugin_count == 0
  test('without plugins', python, args: [files('cli/run.py'), xlatool, files('without_plugins.md')])
elif all_plugins
  subdir('unit')
  test('live ranges', python, args: [files('live_ranges.py'), xlatool, meson.current_source_dir() / 'data'])
  test('command line and docs', python, args: [files('cli/run.py'), xlatool], timeout: 120)
  test(
    'system',
    python,
    args: ['-B', '-m', 'unittest', 'discover', '-s', meson.current_source_dir() / 'system'],
    env: {'XLATOOL': xlatool.full_path(), 'SANITIZED': get_option('b_sanitize') == 'none' ? '' : 'yes'},
    depends: xlatool,
    timeout: get_option('b_sanitize') == 'none' ? 120 : 600,
  )
  # Debian installs Selenium for its own Python, which need not be the first on the PATH.
  has_selenium = run_command(python, '-c', 'import selenium', check: false).returncode() == 0
  test(
    'browser',
    has_selenium ? python : find_program('/usr/bin/python3', 'python3'),
    args: ['-B', '-m', 'unittest', 'discover', '-s', meson.current_source_dir() / 'system/browser'],
    env: {'XLATOOL': xlatool.full_path(), 'PYTHONPATH': meson.current_source_dir() / 'system'},
    depends: xlatool,
    timeout: 120,
  )
endif
