checked_env = test_env + {'WEFT_CHECK': '1'}
sanitized = get_option('b_sanitize') != 'none'

foreach name, settings : {
  'kernels': checked_env,
  'ownership': checked_env,
  'innocents': test_env + {'WEFT_CHECK': 'all'},
  'omissions': checked_env,
  'arrays': checked_env,
  'devices': checked_env + {'WEFT_DEVICES': 'all'},
  'versions': test_env + {'WEFT_CHECK': 'all'},
  'stall': test_env,
}
  program = executable('check-' + name, name + '.c', dependencies: [test_support, opencl])
  # A sandbox gives up if another thread held one of ThreadSanitizer's locks, and these need its findings.
  if get_option('b_sanitize') != 'thread' or name not in ['kernels', 'omissions', 'devices']
    test('check-' + name, program, env: settings, suite: 'check', timeout: 120)
  endif
endforeach

if get_option('b_coverage')
  foreach name, level : {'kernels': '1', 'innocents': 'all'}
    test('check-@0@-unsealed'.format(name),
      executable('check-@0@-unsealed'.format(name), name + '.c', 'unsealed.c',
        link_args: '-Wl,--wrap=syscall,--wrap=prctl', dependencies: [weft_internal, test_support]),
      env: test_env + {'WEFT_CHECK': level, 'WEFT_WORKERS': '1', 'CK_EXCLUDE_TAGS': 'sealed'}, suite: 'check',
      timeout: 120)
  endforeach
else
  # It tells clang-tidy and editors the flags.
  static_library('check-unsealed', 'unsealed.c', build_by_default: false)
endif

checked_property_env = checked_env + {'PROPERTY_CHECKED': '1', 'PROPERTY_PROGRAMS': '5', 'PROPERTY_STEPS': '300'}
test('check-property', property, suite: 'check', timeout: 120, env: checked_property_env + {'WEFT_DEVICES': 'none'})

# races.sh builds it itself. The target tells clang-tidy and editors its flags.
executable('races', 'races.c', dependencies: weft, build_by_default: false)
if sanitized
  subdir_done()
endif

test('check-races', bash, args: [files('races.sh'), meson.project_build_root()], env: project_env, suite: 'check',
  timeout: 120)
test('check-property-devices', property, suite: 'check', timeout: 300, env: checked_property_env + two_devices)
foreach name, about : get_variable('examples', {})
  test('check-' + name, example_programs[name], args: about['test'], suite: 'check', timeout: 120,
    env: checked_env + {'WEFT_DEVICES': 'all'})
endforeach
