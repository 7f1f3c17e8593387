# This folder of the build serves as an OpenCL vendors folder, with one driver.
telltale = shared_module('telltale', 'telltale.c', override_options: 'b_sanitize=none')
configure_file(input: 'telltale.icd.in', output: 'telltale.icd', configuration: {'PATH': telltale.full_path()})

fixture = static_library('api-fixture', 'fixture.c', dependencies: test_support)
api_args = [
  '-DSANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int()),
  '-DTELLTALE_VENDORS="@0@/"'.format(meson.current_build_dir()),
]

foreach name : ['items', 'ordering', 'reducers', 'nesting', 'window', 'threads', 'waiting', 'failure', 'misuse',
                'lifecycle', 'environment', 'machine', 'deferred']
  test('api-' + name,
    executable('api-' + name, name + '.c', c_args: api_args, link_with: fixture, dependencies: test_support),
    suite: 'api', timeout: 600, depends: telltale,
    env: test_env + {'WEFT_WORKERS': ''})
endforeach

refusals = find_program('refusals.sh')
foreach name, flags : {'gcc': ['-xc', '-std=gnu11'], 'clang': ['-xc', '-std=gnu11'],
                       'g++': ['-xc++', '-std=c++17'], 'clang++': ['-xc++', '-std=c++17']}
  compiler = find_program(name, required: false)
  if compiler.found()
    test('api-refusals-' + name, refusals, suite: 'api', timeout: 120,
      args: [compiler.full_path(), flags, '-I' + meson.project_source_root() / 'include', files('refusals.c')])
  endif
endforeach
