publish_sources = files(
  'publication.c', 'publisher.c', 'pull_text.c',
)
publish_needs = [change_dep, text_client_dep]
publish_dep = declare_dependency(
  link_with: static_library('publish', publish_sources, dependencies: publish_needs),
  dependencies: publish_needs)
