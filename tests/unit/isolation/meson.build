unit_tests += {'isolation-link': {'sources': files('test_link.c'), 'dependencies': link_dep}}
