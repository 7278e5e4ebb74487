foreach name : ['channel', 'files', 'json', 'spawn', 'text', 'units']
  unit_tests += {'base-' + name: {'sources': files('test_' + name + '.c'), 'dependencies': base_dep}}
endforeach
