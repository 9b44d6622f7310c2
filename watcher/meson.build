watcher_sources = files(
  'click.c',
  'feed.c',
  'herald.c',
  'judge.c',
  'main.c',
  'news.c',
  'notice.c',
  'screen.c',
)

libnotify = dependency('libnotify', required: get_option('watcher'), include_type: 'system')
