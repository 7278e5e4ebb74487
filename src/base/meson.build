base_lib = static_library('base',
  'channel.c', 'error.c', 'escape.c', 'fd.c', 'file.c', 'git.c', 'helper.c', 'json.c', 'log.c',
  'pump.c', 'scrub.c',
  'secret.c', 'spawn.c', 'text.c', 'tree.c', 'units.c', 'values.c', 'variable_files.c',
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
