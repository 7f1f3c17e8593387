if not is_variable('simulation')
  subdir_done()
endif

simulations_support = [test_support, glib, libm, declare_dependency(
  link_with: static_library('simulations-support', 'program.c', 'riemann.c', dependencies: [check, glib]))]
simulations_env = {'GAS': gas.full_path(), 'CALCIUM': calcium.full_path(), 'WEFT_DEVICES': 'none'}
agreement = executable('simulations-agreement', 'agreement.c', dependencies: simulations_support)

if get_option('b_sanitize') != 'thread'
  test('physics', executable('simulations-physics', 'physics.c', dependencies: simulations_support),
    suite: 'simulations', timeout: 300, depends: [gas, calcium], env: test_env + simulations_env)
endif
test('workers', agreement, suite: 'simulations', timeout: 300, depends: [gas, calcium],
  env: test_env + simulations_env + {'CK_RUN_CASE': 'workers'})

shared_env = test_env + simulations_env
shared_needs = [gas, calcium, gpu_layer]
if mpi.found() and mpiexec.found()
  shared_env += ranks_env + {'MPIEXEC': mpiexec.full_path()}
  shared_needs += libweft_mpi
  test('ranks', agreement, suite: 'simulations', timeout: 300, depends: shared_needs,
    env: shared_env + {'CK_RUN_CASE': 'ranks'})
endif
if get_option('b_sanitize') == 'none'
  dealer = shared_module('dealer', 'dealer.c', include_directories: public_include, dependencies: threads)
  test('devices', agreement, suite: 'simulations', timeout: 300, depends: shared_needs + dealer,
    env: shared_env + {'CK_RUN_CASE': 'devices', 'GPU_LAYER': gpu_layer.full_path(),
                       'POCL_DEVICES': 'pthread pthread', 'DEALER': dealer.full_path()})
endif
