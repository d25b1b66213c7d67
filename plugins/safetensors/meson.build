plugin_sources += files(
)
