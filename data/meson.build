subdir('completion')

install_data('report.schema.json', install_dir: private_datadir)
