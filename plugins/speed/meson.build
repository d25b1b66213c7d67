plugin_sources += files(
  'cost.cc',
  'cost_rows.cc',
  'groups.cc',
  'profile.cc',
  'xplane.cc',
)
