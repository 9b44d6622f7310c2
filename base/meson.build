base_dependencies = [declare_dependency(include_directories: root), glib, jansson]
base = declare_dependency(
  link_with: static_library(
    'base',
    run_command(c_files, '*.c', check: true).stdout().split(),
    dependencies: base_dependencies,
  ),
  dependencies: base_dependencies,
)
