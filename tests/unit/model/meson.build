unit_tests += {'queue-status': {'sources': files('test_queue_status.c'), 'dependencies': model_dep}}
