foreach name : ['config', 'gateway', 'origin', 'ports', 'remote', 'trust']
  unit_tests += {'policy-' + name: {'sources': files('test_' + name + '.c'), 'dependencies': policy_dep}}
endforeach
