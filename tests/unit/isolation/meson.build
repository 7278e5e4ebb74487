unit_tests += {'isolation-link': {'sources': files('test_link.c'), 'dependencies': link_dep}}
unit_tests += {'isolation-backend': {'sources': files('test_backend.c'), 'dependencies': isolation_dep}}
