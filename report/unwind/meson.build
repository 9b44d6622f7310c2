# The side that runs in pulsar and the watcher: it links no ELF or compression library.
unwind_client = declare_dependency(
  link_with: static_library('unwind-client', 'client.c', 'wire.c', dependencies: base),
  dependencies: base,
)

unwind_dependencies = [
  unwind_client,
  redact,
  dependency('libdw', version: '>= 0.188'),
  dependency('libelf'),
  dependency('libzstd'),
  dependency('liblz4'),
  dependency('liblzma'),
  dependency('libdeflate'),
  dependency('libseccomp'),
  cc.find_library('iberty'),
  # Loaded on demand: it takes longer to start than all the others.
  dependency('capstone', include_type: 'system').partial_dependency(compile_args: true),
]

unwind_main = files('main.c')
unwind = declare_dependency(
  link_with: static_library(
    'unwind',
    run_command(c_files, 'process/*.c elf/*.c stack/*.c death/*.c confine.c download.c evidence.c gaps.c', check: true).stdout().split(),
    dependencies: unwind_dependencies,
  ),
  dependencies: unwind_dependencies,
)
