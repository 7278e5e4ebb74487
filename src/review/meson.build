review_diff_dep = declare_dependency(
  link_with: static_library('review-diff', 'diff.c', dependencies: base_dep),
  dependencies: base_dep)

helpers += {'postern-review': {
  'sources': [files('compose.c', 'export.c', 'finding.c', 'main.c', 'prepare.c', 'prompt.c'),
    embed.process(data_dir / 'review-prompt.txt')],
  'dependencies': [gate_dep, markdown_dep, review_diff_dep],
}}
