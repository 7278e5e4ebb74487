foreach name : ['filter', 'keys', 'modes']
  unit_tests += {'tty-' + name: {'sources': files('test_' + name + '.c'), 'dependencies': tty_dep}}
endforeach
