# This folder of the build serves as an OpenCL vendors folder, with one driver.
telltale = shared_module('telltale', 'telltale.c', override_options: 'b_sanitize=none')
configure_file(input: 'telltale.icd.in', output: 'telltale.icd', configuration: {'PATH': telltale.full_path()})

fixture = static_library('api-fixture', 'fixture.c', dependencies: test_support)
# An emulator and coverage counters slow a test down as a sanitizer does.
slowed = get_option('b_sanitize') != 'none' or get_option('b_coverage') or meson.is_cross_build()
api_args = [
  '-DSANITIZED=@0@'.format(slowed.to_int()),
  '-DSHUFFLER="@0@"'.format(shuffler.full_path()),
  '-DTELLTALE_VENDORS="@0@/"'.format(meson.current_build_dir()),
]

foreach name : ['items', 'ordering', 'reducers', 'nesting', 'window', 'threads', 'waiting', 'failure', 'misuse',
                'lifecycle', 'starting', 'environment', 'machine', 'deferred', 'shortcuts', 'arrays', 'bits',
                'escapes', 'graphs']
  test('api-' + name,
    executable('api-' + name, name + '.c', c_args: api_args, link_with: fixture,
      dependencies: [test_support, libm, cc.find_library('dl', required: false)]),
    suite: 'api', timeout: 600, depends: [telltale, shuffler],
    env: test_env + {'WEFT_WORKERS': ''})
endforeach

test('api-neighbours',
  executable('api-neighbours', 'neighbours.c', c_args: api_args, link_with: fixture, dependencies: test_support,
    export_dynamic: true),
  # What lies in the allocator's per-thread cache counts as in use, and varies from run to run.
  suite: 'api', timeout: 600, env: test_env + {'WEFT_WORKERS': '', 'GLIBC_TUNABLES': 'glibc.malloc.tcache_count=0'})

if have_cpp
  exceptions = executable('api-exceptions', 'exceptions.cpp', dependencies: weft)
  test('api-exceptions', exceptions, suite: 'api', timeout: 120, env: test_env)
  test('api-exceptions-checked', exceptions, suite: 'api', timeout: 120, env: test_env + {'WEFT_CHECK': '1'})
endif

gomp = cc.find_library('gomp', required: false)
if gomp.found()
  test('api-openmp', executable('api-openmp', 'openmp.c', link_with: fixture, dependencies: [test_support, gomp]),
    suite: 'api', timeout: 120, env: test_env + {'WEFT_WORKERS': '', 'OMP_PROC_BIND': 'true', 'CK_FORK': 'no'})
endif

guest_object = static_library('guest', 'guest.c', dependencies: weft.partial_dependency(includes: true))
guests = []
foreach name : ['one-guest', 'other-guest']
  guests += shared_module(name, link_whole: guest_object, dependencies: weft)
endforeach
# A library with coverage counters cannot be unloaded.
if not get_option('b_coverage')
  test('api-libraries', executable('api-host', 'host.c', dependencies: threads), args: guests, suite: 'api',
    timeout: 120, env: test_env)
endif

refusals = find_program('refusals.sh')
foreach name, flags : {'gcc': ['-xc', '-std=gnu11'], 'clang': ['-xc', '-std=gnu11'],
                       'g++': ['-xc++', '-std=c++17'], 'clang++': ['-xc++', '-std=c++17']}
  compiler = find_program(name, required: false)
  if compiler.found()
    test('api-refusals-' + name, refusals, suite: 'api', timeout: 120,
      args: [compiler.full_path(), flags, '-I' + meson.project_source_root() / 'include', files('refusals.c')])
  endif
endforeach
