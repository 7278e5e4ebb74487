unit_tests += {
  'queue-status': {'sources': files('test_queue_status.c'), 'dependencies': model_dep},
  'record': {'sources': files('test_record.c'), 'dependencies': model_dep},
  'tables': {
    'sources': files('test_tables.c'),
    'c_args': '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    'dependencies': model_dep,
  },
}
