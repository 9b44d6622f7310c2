configure_file(
  input: 'pre-push',
  output: 'pre-push',
  copy: true,
  install_dir: private_datadir / 'gate/hooks',
  install_mode: 'rwxr-xr-x',
)
