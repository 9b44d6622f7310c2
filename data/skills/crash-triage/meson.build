configure_file(
  input: 'SKILL.md',
  output: 'SKILL.md',
  copy: true,
  install_dir: private_datadir / 'skills/crash-triage',
  install_mode: 'r--r--r--',
)
