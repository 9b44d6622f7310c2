libnotify = dependency('libnotify', required: get_option('watcher'), include_type: 'system')
watcher_dependencies = [agent, libnotify]
watcher_sources = []
if libnotify.found()
  watcher_sources = files(run_command(c_files, '*.c', check: true).stdout().split())
endif
