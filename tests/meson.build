foreach source : run_command(c_files, 'unit/test-*.c', check: true).stdout().split()
  name = fs.stem(source)
  program = executable(name, source, dependencies: [agent, unwind], build_by_default: false)
  test(name, program, protocol: 'tap', env: {'G_TEST_SRCDIR': meson.current_source_dir()})
endforeach

if get_option('fuzz')
  foreach source : run_command(c_files, 'fuzz/fuzz-*.c', check: true).stdout().split()
    executable(fs.stem(source), source, dependencies: [agent, unwind], link_args: '-fsanitize=fuzzer')
  endforeach
endif
