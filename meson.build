project(
  'pulsar',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

cc = meson.get_compiler('c')
fs = import('fs')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  '-Wno-missing-field-initializers',
  language: 'c',
)

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

prefix = get_option('prefix')
private_libexecdir = get_option('libexecdir') / 'pulsar'
private_datadir = get_option('datadir') / 'pulsar'

configure_file(
  output: 'config.h',
  configuration: {
    'PULSAR_VERSION': '"@0@"'.format(meson.project_version()),
    'PULSAR_BINDIR': '"@0@"'.format(get_option('bindir')),
    'PULSAR_LIBEXECDIR': '"@0@"'.format(private_libexecdir),
    'PULSAR_DATADIR': '"@0@"'.format(private_datadir),
  },
)

root = include_directories('.')
glib = dependency('glib-2.0', version: '>= 2.74', include_type: 'system')
jansson = dependency('jansson', version: '>= 2.14')
libsystemd = dependency('libsystemd', version: '>= 252')
pcre2 = dependency('libpcre2-8')

subdir('base')
subdir('redact')
subdir('system')
subdir('report')
subdir('agent')
subdir('cli')
subdir('watcher')
subdir('units')
subdir('data')

# The programs are made here, side by side: that is how they know a build folder.
pulsar = executable('pulsar', cli_sources, dependencies: agent, install: true)
executable(
  'pulsar-unwind',
  unwind_main,
  dependencies: unwind,
  install: true,
  install_dir: private_libexecdir,
)
if libnotify.found()
  executable(
    'pulsar-watch',
    watcher_sources,
    dependencies: [agent, libnotify],
    install: true,
    install_dir: private_libexecdir,
  )
endif

# A sanitizer could not check the first process of a PID namespace for leaks.
executable(
  'pulsar-init',
  'agent/sandbox/init/main.c',
  'agent/sandbox/init/filter.c',
  dependencies: dependency('libseccomp'),
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: private_libexecdir,
)

# Built alike in every configuration, so that its crash is a plain one with line numbers.
executable(
  'pulsar-demo',
  'demo/tiles.c',
  c_args: '-g',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none', 'optimization=1', 'b_lto=false'],
  install: true,
  install_dir: private_libexecdir,
)

subdir('data/man')
subdir('tests')
