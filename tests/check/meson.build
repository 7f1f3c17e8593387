checked_env = test_env + {'WEFT_CHECK': '1'}

foreach name, settings : {
  'kernels': checked_env,
  'ownership': checked_env,
  'innocents': test_env + {'WEFT_CHECK': 'all'},
  'devices': checked_env + {'WEFT_DEVICES': 'all'},
  'stall': test_env,
}
  program = executable('check-' + name, name + '.c', dependencies: [test_support, opencl])
  test('check-' + name, program, env: settings, suite: 'check', timeout: 120)
endforeach

test('check-property', property, suite: 'check', timeout: 120,
  env: checked_env + {'WEFT_DEVICES': 'none', 'PROPERTY_CHECKED': '1', 'PROPERTY_PROGRAMS': '10',
    'PROPERTY_STEPS': '400'})
test('check-property-devices', property, suite: 'check', timeout: 300,
  env: checked_env + two_devices + {'PROPERTY_CHECKED': '1', 'PROPERTY_PROGRAMS': '5', 'PROPERTY_STEPS': '300'})

foreach name, about : get_variable('examples', {})
  test('check-' + name, example_programs[name], args: about['test'], suite: 'check', timeout: 120,
    env: checked_env + {'WEFT_DEVICES': 'all'})
endforeach

# races.sh builds it itself. The target tells clang-tidy and editors its flags.
executable('races', 'races.c', dependencies: weft, build_by_default: false)
if get_option('b_sanitize') == 'none'
  test('check-races', bash, args: [files('races.sh'), libweft], env: project_env, suite: 'check', timeout: 120)
endif
