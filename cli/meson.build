cli_sources = files(run_command(c_files, '*.c', check: true).stdout().split())
