subdir('completion')
subdir('gate')

install_data('report.schema.json', install_dir: private_datadir)
# Agents are given links to these, which must also work from a build folder. They are read-only, or
# in a prefix of the user's, notes added to an agent's instructions would go with the next upgrade.
configure_file(
  input: 'AGENTS.md',
  output: 'AGENTS.md',
  copy: true,
  install_dir: private_datadir,
  install_mode: 'r--r--r--',
)
subdir('skills/crash-triage')

configure_file(
  input: '49-pulsar-guard.rules',
  output: '49-pulsar-guard.rules',
  copy: true,
  install_dir: private_datadir,
)
