system_dependencies = [base, libsystemd]
system = declare_dependency(
  link_with: static_library(
    'system',
    run_command(c_files, '*.c', check: true).stdout().split(),
    dependencies: system_dependencies,
  ),
  dependencies: system_dependencies,
)
