install_man('pulsar-config.5')

if meson.can_run_host_binaries()
  custom_target(
    input: 'pulsar.1.in',
    output: 'pulsar.1',
    command: [pulsar, 'manual', '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
