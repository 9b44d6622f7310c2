if not libnotify.found()
  subdir_done()
endif

# A user manager looks in lib/ under /usr and /usr/local, but in share/ under ~/.local.
systemd_dir = (prefix.startswith('/usr') ? 'lib' : get_option('datadir')) / 'systemd'
folders = {'bindir': prefix / get_option('bindir'), 'libexecdir': prefix / private_libexecdir}

install_data('pulsar-crash-watch.path', install_dir: systemd_dir / 'user')
install_data('90-pulsar.preset', install_dir: systemd_dir / 'user-preset')
configure_file(
  input: 'pulsar-crash-watch.service.in',
  output: '@BASENAME@',
  configuration: folders,
  install_dir: systemd_dir / 'user',
)

configure_file(
  input: 'pulsar-crash-watch.desktop.in',
  output: '@BASENAME@',
  configuration: folders,
  install_dir: get_option('datadir') / 'applications',
)
icon_dir = get_option('datadir') / 'icons' / 'hicolor'
install_data('pulsar-crash-watch.svg', install_dir: icon_dir / 'scalable' / 'apps')
install_data('pulsar-crash-watch-symbolic.svg', install_dir: icon_dir / 'symbolic' / 'apps')
