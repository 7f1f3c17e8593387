if is_disabler(weftcc)
  subdir_done()
endif

skeleton_sources = files('folds.c', 'main.c', 'maps.c', 'moves.c', 'refusals.c', 'stencils.c')
# It is not linked with MPI. Under mpiexec, the library loads it.
skeletons_agree = executable('skeletons-agree', dependencies: [test_require, libm], link_language: 'c',
  sources: annotated_c.process(skeleton_sources, extra_args: ['-I', meson.current_source_dir() / '../support']))
# Tells clang-tidy and editors the flags of the files that weftcc builds.
static_library('skeleton-tests-as-plain-c', skeleton_sources, dependencies: test_require, build_by_default: false)

is_plain = get_option('b_sanitize') == 'none'
skeleton_env = test_env + {'SOURCE': meson.project_source_root(), 'WEFTCC_CC': ' '.join(cc.cmd_array()),
                           'WEFT_WORKERS': '2', 'WEFT_DEVICES': 'none'}
skeleton_large = is_plain ? '70001' : '20011'

test('skeletons-workers', skeletons_agree, args: ['cpu', skeleton_large], env: skeleton_env, suite: 'skeletons',
  timeout: 120)
test('skeletons-plans', skeletons_agree, args: ['cpu', '2003'], env: skeleton_env + shuffled, depends: shuffler,
  suite: 'skeletons', timeout: 120)
if get_option('b_sanitize') != 'thread'
  test('skeletons-errors', find_program('../weftcc/diagnostics.sh'), args: [weftcc, files('errors.txt')],
    env: skeleton_env, suite: 'skeletons', timeout: 120)
endif
if is_plain
  test('skeletons-devices', skeletons_agree, args: ['opencl', '20011'], suite: ['skeletons', 'driver'], timeout: 900,
    priority: 5, env: skeleton_env + {'WEFT_DEVICES': 'all', 'POCL_DEVICES': 'pthread pthread', 'POCL_MAX_PTHREAD_COUNT': '1'})
endif
# Only there do folds take the path that a GPU takes.
if is_plain and find_program('oclgrind', required: false).found()
  test('skeletons-oclgrind', find_program('../opencl/oclgrind.sh'), args: [skeletons_agree, 'opencl'],
    env: skeleton_env + {'WEFT_DEVICES': 'all'}, suite: ['skeletons', 'oclgrind'], timeout: 600)
endif

if not mpi.found() or not mpiexec.found()
  subdir_done()
endif

skeleton_env += ranks_env
foreach ranks, workers : is_plain ? {'3': '2', '4': '1'} : {'3': '2'}
  test('skeletons-ranks-' + ranks, mpiexec, depends: libweft_mpi,
    args: ['-n', ranks, skeletons_agree, 'cpu', is_plain ? '20011' : '0'],
    env: skeleton_env + {'WEFT_WORKERS': workers}, suite: 'skeletons', timeout: 600)
endforeach
if is_plain and is_variable('skeleton_examples')
  skeleton_programs = []
  foreach name, program : skeleton_examples
    skeleton_programs += program
  endforeach
  test('skeletons-examples', find_program('examples.sh'), args: [mpiexec.full_path(), skeleton_programs],
    depends: libweft_mpi, env: skeleton_env, suite: 'skeletons', timeout: 600)
endif
# By hand, for some minutes: ninja skeletons-matrix
run_target('skeletons-matrix', command: [find_program('matrix.sh'), mpiexec.full_path(), skeletons_agree],
  depends: libweft_mpi, env: skeleton_env)
