# The side that runs in pulsar and the watcher: it links no ELF or compression library.
unwind_client = declare_dependency(
  link_with: static_library('unwind-client', 'client.c', 'plumbing.c', 'wire.c', dependencies: base),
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

unwind_sources = files(
  'process/arch.c',
  'process/core-notes.c',
  'process/core-plan.c',
  'process/core.c',
  'process/decoder.c',
  'process/link-map.c',
  'process/mappings.c',
  'process/process.c',
  'process/reader.c',
  'process/startup.c',
  'elf/debug-info.c',
  'elf/elf-file.c',
  'elf/inflate.c',
  'elf/locate.c',
  'elf/module.c',
  'elf/mounts.c',
  'elf/names.c',
  'elf/places.c',
  'elf/symbols.c',
  'stack/deep.c',
  'stack/expression.c',
  'stack/fold.c',
  'stack/goroutine.c',
  'stack/recursion.c',
  'stack/stack.c',
  'stack/step.c',
  'stack/stride.c',
  'stack/tail-call.c',
  'stack/trace.c',
  'death/caught.c',
  'death/fault.c',
  'death/instruction.c',
  'death/pointer.c',
  'death/words.c',
  'confine.c',
  'download.c',
  'evidence.c',
  'gaps.c',
)

unwind_main = files('main.c')
unwind = declare_dependency(
  link_with: static_library(
    'unwind',
    unwind_sources,
    dependencies: unwind_dependencies,
  ),
  dependencies: unwind_dependencies,
)
