# No program here is linked with MPI. Under mpiexec, the library loads it.
arrays_property = executable('arrays-property', 'property.c', 'model.c', dependencies: test_require,
  c_args: '-DBLEND_PATH="@0@"'.format(meson.current_source_dir() / 'blend.h'))
arrays_promises = executable('arrays-promises', 'promises.c', dependencies: test_require)
arrays_heat = executable('arrays-heat', 'heat.c', dependencies: test_require)

arrays_env = {'POCL_DEVICES': 'pthread pthread', 'POCL_MAX_PTHREAD_COUNT': '1',
              'WEFT_WORKERS': '2', 'WEFT_DEVICES': get_option('b_sanitize') == 'none' ? 'all' : 'none'}
arrays_programs = get_option('b_sanitize') == 'none' ? 16 : 4

test('arrays-property', arrays_property, suite: 'arrays', timeout: 300, env: test_env + arrays_env,
  args: ['1', arrays_programs.to_string()])
test('arrays-property-plans', arrays_property, suite: 'arrays', timeout: 300, depends: shuffler,
  env: test_env + arrays_env + shuffled + {'WEFT_DEVICES': 'none'}, args: ['100', arrays_programs.to_string()])
test('arrays-promises', arrays_promises, suite: 'arrays', timeout: 120, env: test_env)
test('arrays-checkpoints', executable('arrays-checkpoints', 'checkpoints.c', dependencies: test_support),
  suite: 'arrays', timeout: 120, env: test_env)

test('arrays-saver', bash, suite: 'arrays', timeout: 120, depends: mpi.found() ? libweft_mpi : [],
  env: get_variable('ranks_env', test_env) + {'SOURCE': meson.project_source_root()},
  args: [files('saver.sh'), executable('arrays-saver', 'saver.c', dependencies: test_require),
         mpi.found() and mpiexec.found() ? mpiexec.full_path() : []])

if not mpi.found() or not mpiexec.found()
  subdir_done()
endif

foreach ranks, env : {'2': {}, '3': {'WEFT_DEVICES': 'none', 'WEFT_WORKERS': '1', 'PROPERTY_LATE': '1'}, '4': {}}
  test('arrays-property-ranks-' + ranks, mpiexec, suite: 'arrays', timeout: 300, depends: libweft_mpi,
    args: ['-n', ranks, arrays_property, ranks + '000', arrays_programs.to_string()], env: ranks_env + arrays_env + env)
endforeach
test('arrays-restarts', bash, suite: 'arrays', timeout: 300, depends: libweft_mpi, env: ranks_env,
  args: [files('restarts.sh'), mpiexec.full_path(), arrays_heat, get_option('b_sanitize') == 'none' ? '5' : '2'])
test('arrays-discord', bash, suite: 'arrays', timeout: 300, depends: libweft_mpi,
  env: ranks_env + {'SOURCE': meson.project_source_root()},
  args: [files('discord.sh'), mpiexec.full_path(), executable('arrays-discord', 'discord.c', dependencies: test_require),
         get_option('b_sanitize') == 'none' ? [] : ['receive', 'late']])
test('arrays-promises-ranks', mpiexec, suite: 'arrays', timeout: 120, depends: libweft_mpi,
  args: ['-n', '3', arrays_promises], env: ranks_env)
