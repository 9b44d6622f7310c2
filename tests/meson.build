unit_tests = files(
  'unit/test-file.c',
  'unit/test-gate.c',
  'unit/test-hub.c',
  'unit/test-identity.c',
  'unit/test-model-unit-file.c',
  'unit/test-names.c',
  'unit/test-redact-document.c',
  'unit/test-redact-properties.c',
  'unit/test-redact-rules.c',
  'unit/test-run.c',
  'unit/test-settings.c',
  'unit/test-since.c',
)

fuzz_targets = files(
  'fuzz/fuzz-agent-settings.c',
  'fuzz/fuzz-core.c',
  'fuzz/fuzz-gate.c',
  'fuzz/fuzz-hub.c',
  'fuzz/fuzz-journal.c',
  'fuzz/fuzz-mappings.c',
  'fuzz/fuzz-mcp.c',
  'fuzz/fuzz-redact.c',
  'fuzz/fuzz-settings.c',
)

foreach source : unit_tests
  name = fs.stem(source)
  program = executable(name, source, dependencies: [agent, unwind], build_by_default: false)
  test(name, program, protocol: 'tap', env: {'G_TEST_SRCDIR': meson.current_source_dir()})
endforeach

if get_option('fuzz')
  foreach source : fuzz_targets
    executable(fs.stem(source), source, dependencies: [agent, unwind], link_args: '-fsanitize=fuzzer')
  endforeach
endif
