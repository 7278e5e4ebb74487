http_sources = files('h1_parse.c', 'h1_write.c', 'h2_head.c', 'head.c', 'host.c', 'target.c', 'websocket.c')
http_dep = declare_dependency(
  link_with: static_library('http', http_sources, dependencies: base_dep),
  dependencies: base_dep)

# Each shared library adds to the start of every run. Where the distribution has no static one,
# Meson takes the shared one.
coding_dep = declare_dependency(
  sources: files('coding.c'),
  dependencies: [
    http_dep,
    dependency('zlib', static: true, include_type: 'system'),
    dependency('libbrotlidec', static: true, include_type: 'system'),
    dependency('libzstd', static: true, include_type: 'system'),
  ])
