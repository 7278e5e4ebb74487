base_sources = files(
  'channel.c', 'error.c', 'escape.c', 'fd.c', 'file.c', 'git.c', 'helper.c', 'json.c', 'log.c',
  'pump.c', 'scrub.c',
  'secret.c', 'spawn.c', 'text.c', 'tree.c', 'units.c', 'values.c', 'variable_files.c')
base_lib = static_library('base', base_sources,
  include_directories: src, dependencies: [glib, jansson])
base_dep = declare_dependency(link_with: base_lib, include_directories: src,
  dependencies: [glib, jansson])

# Apart from the rest, so that only what reads YAML links libyaml. Without the implicit include directory,
# <yaml.h> is libyaml's header and not the one beside this file.
libyaml = dependency('yaml-0.1', include_type: 'system')
yaml_dep = declare_dependency(
  link_with: static_library('yaml-tree', 'yaml.c', implicit_include_directories: false,
    dependencies: [base_dep, libyaml]),
  dependencies: [base_dep, libyaml])

# A program that runs inside a sandbox is static, since the root there may have no library of ours.
# The linker warns of calls in GLib that need shared libraries; those are never made.
inside = {
  'override_options': ['b_sanitize=none', 'b_pie=false'],
  'link_args': ['-static-pie', cc.get_supported_link_arguments('-Wl,--no-fatal-warnings', '-Wl,--no-warnings')],
  'c_args': '-fPIE',
}
static_libraries = [dependency('glib-2.0', static: true, include_type: 'system'),
  dependency('jansson', static: true, include_type: 'system')]
inside_dep = declare_dependency(
  link_with: static_library('base-inside', base_sources, include_directories: src,
    dependencies: static_libraries, override_options: ['b_sanitize=none']),
  include_directories: src, dependencies: static_libraries)
