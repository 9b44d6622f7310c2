subdir('unwind')

report_dependencies = [redact, system, unwind_client]
report = declare_dependency(
  link_with: static_library(
    'report',
    run_command(c_files, '*.c journal/*.c announce/*.c catch/*.c cause/*.c text/*.c', check: true).stdout().split(),
    dependencies: report_dependencies,
  ),
  dependencies: report_dependencies,
)
