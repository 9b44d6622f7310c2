redact_dependencies = [base, pcre2]
redact = declare_dependency(
  link_with: static_library(
    'redact',
    run_command(c_files, '*.c', check: true).stdout().split(),
    dependencies: redact_dependencies,
  ),
  dependencies: redact_dependencies,
)
