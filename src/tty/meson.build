tty_sources = files(
  'alert.c', 'control.c', 'dialog.c', 'filter.c', 'keys.c', 'modes.c', 'output.c', 'rules.c',
)
tty_dep = declare_dependency(
  link_with: static_library('tty', tty_sources, dependencies: base_dep),
  dependencies: base_dep)
