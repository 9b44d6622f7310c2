system_dependencies = [base, libsystemd, dependency('liblzma')]
system = declare_dependency(
  link_with: static_library(
    'system',
    run_command(c_files, '*.c checkpoint/*.c guard/*.c', check: true).stdout().split(),
    dependencies: system_dependencies,
  ),
  dependencies: system_dependencies,
)
