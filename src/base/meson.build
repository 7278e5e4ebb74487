base_sources = files(
  'channel.c', 'error.c', 'escape.c', 'fd.c', 'file.c', 'git.c', 'helper.c', 'json.c', 'log.c',
  'pump.c', 'scrub.c',
  'secret.c', 'spawn.c', 'text.c', 'tree.c', 'units.c', 'values.c', 'variable_files.c')
base_lib = static_library('base', base_sources, sanitized ? ['sanitized.c'] : [],
  include_directories: src, dependencies: [glib, jansson])
base_dep = declare_dependency(link_with: base_lib, include_directories: src,
  link_args: sanitized ? ['-Wl,--undefined=getenv'] : [],
  dependencies: [glib, jansson])

# Apart from the rest, so that only what reads YAML links libyaml. Without the implicit include directory,
# <yaml.h> is libyaml's header and not the one beside this file.
libyaml = dependency('yaml-0.1', include_type: 'system')
yaml_dep = declare_dependency(
  link_with: static_library('yaml-tree', 'yaml.c', implicit_include_directories: false,
    dependencies: [base_dep, libyaml]),
  dependencies: [base_dep, libyaml])

# The programs that run inside a sandbox; see sandbox/mounts/inside_libraries.h. They are static if the
# distribution has all that this takes.
inside_libraries = [
  dependency('glib-2.0', static: true, required: false, include_type: 'system'),
  dependency('jansson', static: true, required: false, include_type: 'system'),
]
# The linker warns of calls in GLib that need shared libraries; those are never made. Its option
# --no-warnings would hide errors too, and leave a program that crashes.
inside_link_args = ['-static-pie', '-Wl,--no-fatal-warnings']
inside_is_static = cc.links('''
    #include <glib.h>
    #include <jansson.h>
    int main(void) { return !g_strdup_printf("%p", json_object()); }''',
  args: ['-fPIE', inside_link_args], dependencies: inside_libraries,
  name: 'a static program with GLib and Jansson')
inside_libraries_dir = '/.postern/lib'
inside_loader = inside_libraries_dir / 'ld.so'
if not inside_is_static
  inside_libraries = [glib, jansson]
  # The older kind of search path also serves the libraries' own needs, and comes before
  # LD_LIBRARY_PATH.
  inside_link_args = ['-pie', '-Wl,--dynamic-linker=' + inside_loader,
    '-Wl,--disable-new-dtags,-rpath,' + inside_libraries_dir]
endif
inside = {
  'override_options': ['b_sanitize=none', 'b_pie=false'],
  'link_args': inside_link_args,
  'c_args': '-fPIE',
}
inside_dep = declare_dependency(
  link_with: static_library('base-inside', base_sources, include_directories: src,
    dependencies: inside_libraries, override_options: ['b_sanitize=none']),
  include_directories: src, dependencies: inside_libraries)
