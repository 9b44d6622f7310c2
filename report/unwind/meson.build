# The side that runs in pulsar and the watcher: it links no ELF or compression library.
unwind_client = declare_dependency(
  link_with: static_library(
    'unwind-client',
    run_command(c_files, 'client*.c', check: true).stdout().split(),
    dependencies: base,
  ),
  dependencies: base,
)

unwind_main = []
unwind = declare_dependency(dependencies: base)
