project('postern', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: [
    'c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true', 'b_lundef=false',
  ])

cc = meson.get_compiler('c')
sanitized = get_option('b_sanitize') != 'none'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPOSTERN_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72',
  '-include', meson.project_source_root() / 'src/base/banned.h',
  '-Wshadow', '-Wconversion', '-Wformat=2', '-Wvla', '-Wmissing-prototypes',
  '-Wno-missing-field-initializers',
  '-fstack-protector-strong', '-fstack-clash-protection',
  '-ffunction-sections', '-fdata-sections',
  language: 'c')
if sanitized
  add_project_arguments('-DPOSTERN_SANITIZED', '-fno-sanitize-recover=all', language: 'c')
elif get_option('optimization') != '0'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'c')
endif
add_project_link_arguments('-Wl,-z,relro,-z,now', '-Wl,--gc-sections', language: 'c')

glib = dependency('glib-2.0', version: '>=2.72', include_type: 'system')
jansson = dependency('jansson', include_type: 'system')
seccomp = dependency('libseccomp', include_type: 'system')

# embed.process('x.json') gives x.c, which defines `const char data_x[]` (NUL-terminated).
embed = generator(find_program('scripts/embed'),
  output: '@BASENAME@.c', arguments: ['@INPUT@', '@OUTPUT@'])

src = include_directories('src')
data_dir = meson.project_source_root() / 'data'
helper_dir = get_option('libexecdir') / 'postern'

# Each component adds its helper programs to `helpers`. They are built here so that they land
# beside `postern` in the build tree.
helpers = {}
subdir('src/base')
subdir('src/tty')
subdir('src/http')
subdir('src/policy')
subdir('src/model')
subdir('src/net')
subdir('src/client')
subdir('src/sandbox')
subdir('src/isolation')
subdir('src/door')
subdir('src/edge')
subdir('src/gate')
subdir('src/text')
subdir('src/review')
subdir('src/forge')
subdir('src/vault')
subdir('src/hook')
subdir('src/reader')
subdir('src/relay')
subdir('src/workspace')
subdir('src/state')
subdir('src/summary')
subdir('src/credentials')
subdir('src/cache')
subdir('src/change')
subdir('src/capture')
subdir('src/publish')
subdir('src/sync')
subdir('src/personal')
subdir('src/run')
subdir('src/thread')
subdir('src/reviewer')
subdir('src/term')
subdir('src/selftest')
subdir('src/cli')
subdir('web')
subdir('src/server')
subdir('src/dashboard')
subdir('src/handoff')
subdir('src/remote')
subdir('src/job')
subdir('src/worker')
subdir('src/doctor')  # Last, since it looks for every helper.

foreach name, parts : helpers
  executable(name, kwargs: parts, install: true, install_dir: helper_dir)
endforeach
postern = executable('postern', cli_sources,
  dependencies: [doctor_dep, reviewer_dep, term_dep, thread_dep], install: true)

meson.add_install_script('scripts/install-apparmor',
  get_option('prefix') / get_option('bindir') / 'postern')
meson.add_install_script(find_program('python3'), '-B', files('packaging/reference/install.py'),
  postern, get_option('mandir'), get_option('datadir'))

subdir('bench')
subdir('tests')
