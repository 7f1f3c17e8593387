if get_option('examples').disabled()
  subdir_done()
endif

example = declare_dependency(
  link_with: static_library('example', 'example.c', dependencies: weft),
  dependencies: [weft, libm])

example_env = {
  'WEFT_CACHE': meson.project_build_root() / 'cache' / 'weft',
  'POCL_CACHE_DIR': meson.project_build_root() / 'cache' / 'pocl',
}

# The tests' sizes leave a ragged last block.
examples = {
  'saxpy': {'opencl': true, 'test': ['n=100000', 'block=4096']},
  'stencil': {'opencl': true, 'test': ['n=150', 'tile=64', 'steps=9']},
  'mergesort': {'opencl': false, 'test': ['n=100003', 'leaf=100']},
  'cg': {'opencl': false, 'test': ['n=50', 'rows=7']},
  'matmul': {'opencl': true, 'test': ['n=150', 'tile=60']},
  'nbody': {'opencl': true, 'test': ['n=500', 'block=150', 'steps=4']},
  'stream': {'opencl': true, 'test': ['n=100000', 'block=16384', 'rounds=3']},
}

example_programs = {}
foreach name, about : examples
  program = executable(name, name + '.c', dependencies: example)
  example_programs += {name: program}
  if name == 'saxpy'
    saxpy_example = program
  endif
  test(name, program, args: about['test'], env: example_env, suite: 'examples', timeout: 120)
  if about['opencl']
    test(name + '-shared', program, args: about['test'], env: example_env + {'WEFT_DEVICES': 'all'},
      suite: 'examples', timeout: 120)
    # Sharing may leave the device with nothing, so its version gets a run of its own.
    test(name + '-device', program, args: about['test'] + 'on=opencl', env: example_env,
      suite: ['examples', 'driver'], timeout: 120)
  endif
endforeach

if not is_disabler(weftcc)
  subdir('annotated')
  subdir('skeletons')
  subdir('simulation')
endif
if is_variable('simulation')
  subdir('gas')
  subdir('calcium')
endif

# OpenBLAS comes first, so that LAPACKE's calls end up in it.
cholesky_deps = [example, opencl]
foreach name : ['openblas', 'lapacke', 'clblast']
  cholesky_deps += dependency(name, method: 'pkg-config', include_type: 'system',
    required: get_option('examples'))
  if not cholesky_deps[-1].found()
    message('The Cholesky example is left out: it needs ' + name)
    subdir_done()
  endif
endforeach

cholesky = executable('cholesky-demo', 'cholesky/main.c', 'cholesky/factor.c', 'cholesky/census.c',
  'cholesky/kernels.c',
  dependencies: cholesky_deps)
cholesky_size = ['n=420', 'tile=64']
test('cholesky', cholesky, args: cholesky_size, env: example_env + {'WEFT_DEVICES': 'none'},
  suite: 'examples', timeout: 120)
test('cholesky-shared', cholesky, args: cholesky_size, env: example_env + {'WEFT_DEVICES': 'all'},
  suite: ['examples', 'slow'], timeout: 300, priority: 10)

cholesky_cluster = executable('cholesky-cluster', 'cholesky/cluster.c', 'cholesky/census.c', 'cholesky/kernels.c',
  dependencies: cholesky_deps)
test('cholesky-cluster-alone', cholesky_cluster, args: cholesky_size, env: example_env + {'WEFT_DEVICES': 'none'},
  suite: 'examples', timeout: 120)
if mpi.found() and mpiexec.found()
  test('cholesky-cluster', mpiexec, args: ['-n', '4', cholesky_cluster, cholesky_size], depends: libweft_mpi,
    env: example_env + mpiexec_env + {'WEFT_DEVICES': 'none'}, suite: 'examples', timeout: 120)
endif
