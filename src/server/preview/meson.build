preview_fields_dep = declare_dependency(
  link_with: static_library('preview-fields', 'fields.c', dependencies: http_dep),
  dependencies: http_dep)

preview_sources = files('api_previews.c', 'forward.c', 'gateway.c', 'pass.c', 'tunnel.c')
