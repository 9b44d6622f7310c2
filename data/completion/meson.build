datadir = get_option('datadir')
# Debian's zsh reads site-functions only under /usr/local.
zsh_folder = prefix == '/usr' and fs.exists('/etc/debian_version') ? 'vendor-completions' : 'site-functions'

install_data('pulsar.bash', rename: 'pulsar', install_dir: datadir / 'bash-completion/completions')
install_data('_pulsar', install_dir: datadir / 'zsh' / zsh_folder)
install_data('pulsar.fish', install_dir: datadir / 'fish/vendor_completions.d')
