tools_dep = declare_dependency(
  link_with: static_library('tools', 'shell.c', 'tools.c', dependencies: base_dep),
  dependencies: base_dep)

helpers += {'postern-hook': inside + {
  'sources': files('main.c', 'shell.c', 'tools.c'), 'dependencies': inside_dep}}
