base_sources = files(
  'c-locale.c',
  'check.c',
  'error.c',
  'file.c',
  'format.c',
  'json.c',
  'paths.c',
  'run.c',
  'settings.c',
  'text.c',
  'typed.c',
)

base_dependencies = [declare_dependency(include_directories: root), glib, jansson]
base = declare_dependency(
  link_with: static_library(
    'base',
    base_sources,
    dependencies: base_dependencies,
  ),
  dependencies: base_dependencies,
)
