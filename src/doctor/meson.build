doctor_dep = declare_dependency(
  link_with: static_library('doctor',
    'advice.c', 'facts.c', embed.process('../../packaging/apparmor/postern'),
    c_args: '-DPOSTERN_HELPERS="@0@"'.format('","'.join(helpers.keys())),
    dependencies: [isolation_dep, state_dep]),
  dependencies: [isolation_dep, state_dep])
