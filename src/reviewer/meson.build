reviewer_sources = files(
  'review.c', 'review_agent.c', 'review_subject.c',
)
reviewer_needs = [run_dep]
reviewer_dep = declare_dependency(
  link_with: static_library('reviewer', reviewer_sources,
    embed.process(data_dir / 'review-schema.json'),
    dependencies: reviewer_needs),
  dependencies: reviewer_needs)
