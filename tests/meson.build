# Each directory adds to `unit_tests`: a name, with the arguments for executable(). The programs
# use GLib's test framework, and test_unit.py runs each of their cases.
unit_tests = {}
subdir('unit/base')
subdir('unit/doctor')
subdir('unit/door')
subdir('unit/edge')
subdir('unit/gate')
subdir('unit/isolation')
subdir('unit/model')
subdir('unit/policy')
subdir('unit/registries')
subdir('unit/reader')
subdir('unit/tty')
subdir('unit/workspace')

subdir('fuzz')

units = []
foreach name, parts : unit_tests
  units += executable('unit-' + name, kwargs: parts)
endforeach
alias_target('units', units)
