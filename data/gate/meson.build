configure_file(
  input: 'git',
  output: 'git',
  copy: true,
  install_dir: private_datadir / 'gate',
  install_mode: 'rwxr-xr-x',
)
subdir('hooks')
