if get_option('bench').disabled()
  subdir_done()
endif

bench_config = configuration_data()

bench_blas = [dependency('openblas', required: false), dependency('lapacke', required: false)]
bench_sources = files('runner.c', 'support.c', 'workloads/cell.c', 'workloads/graph.c', 'workloads/job.c',
  'workloads/tree.c')
bench_has_blas = bench_blas[0].found() and bench_blas[1].found()
if bench_has_blas
  bench_sources += files('workloads/matrix.c')
  bench_blas_flags = ['-L' + bench_blas[0].get_variable(pkgconfig: 'libdir', default_value: '.'),
                      '-lopenblas', '-llapacke']
else
  bench_blas_flags = []
  bench_blas = []
  message('The benchmark leaves out Cholesky: it needs OpenBLAS and LAPACKE')
endif
bench_config.set10('HAVE_BLAS', bench_has_blas)

# All of a runner but its adapter. Without LTO, so that either compiler can link it and none inlines a body.
bench_library = static_library('bench', bench_sources, dependencies: bench_blas,
  override_options: ['b_lto=false'])
bench_runner = declare_dependency(link_with: bench_library, dependencies: bench_blas)

bench_programs = [
  executable('weft-bench-sequential', 'adapters/sequential.c', 'features/sequential.c', dependencies: bench_runner),
  executable('weft-bench-weft', 'adapters/weft.c', 'features/weft.c', dependencies: [bench_runner, weft]),
  executable('weft-bench-scale', 'scale/main.c', 'scale/pattern.c', 'support.c', 'workloads/cell.c',
    dependencies: weft),
]

# The peers' libraries are not instrumented, so a sanitizer would report races and leaks in them.
bench_peers = get_option('b_sanitize') == 'none' and not get_option('b_coverage')
if not bench_peers
  message('The benchmark leaves out the other runtimes in an instrumented build')
endif

# Each OpenMP library goes with its own compiler, whichever builds the rest.
bench_openmp_commands = {}
foreach name, compiler_name : {'libgomp': 'gcc', 'libomp': 'clang'}
  compiler = find_program(compiler_name, required: false)
  found = bench_peers and compiler.found() and run_command(compiler, '-fopenmp', '-x', 'c', '/dev/null',
    '-shared', '-o', meson.current_build_dir() / name + '-probe', check: false).returncode() == 0
  bench_config.set10('HAVE_' + name.to_upper(), found)
  if found
    bench_openmp_commands += {name: [compiler, '-std=gnu11', '-O3', '-g', '-fopenmp', '-Wall', '-Wextra',
                                     get_option('werror') ? ['-Werror'] : []]}
    bench_programs += custom_target('weft-bench-' + name,
      input: ['adapters/openmp.c', 'features/openmp.c', bench_library],
      output: 'weft-bench-' + name,
      depend_files: ['adapters/adapter.h', 'adapters/server.h', 'adapters/taskwait.h', 'features/features.h',
                     'workloads/call.h', 'workloads/flow.h', 'workloads/graph.h', 'workloads/job.h',
                     'workloads/recursion.h', 'workloads/rounds.h', 'workloads/tree.h'],
      command: [bench_openmp_commands[name], '-D_GNU_SOURCE', '-I', meson.current_source_dir(),
                '-I', meson.current_build_dir(), '@INPUT@', '-o', '@OUTPUT@',
                bench_blas_flags, '-ldl'],
      build_by_default: true)
  elif bench_peers
    message('The benchmark leaves out @0@: it needs that library and @1@'.format(name, compiler_name))
  endif
endforeach
if 'libgomp' in bench_openmp_commands
  bench_programs += [libweft_omp, custom_target('weft-bench-short', input: ['short.c', 'support.c'],
    output: 'weft-bench-short', depend_files: 'support.h',
    command: [bench_openmp_commands['libgomp'], '-D_GNU_SOURCE', '@INPUT@', '-o', '@OUTPUT@'])]
  bench_programs += custom_target('weft-bench-alternation', input: ['alternation.c', 'support.c', libweft],
    output: 'weft-bench-alternation', depend_files: 'support.h',
    command: [bench_openmp_commands['libgomp'], '-D_GNU_SOURCE', '-I', meson.project_source_root() / 'include',
              '@INPUT@', '-o', '@OUTPUT@', '-Wl,-rpath,' + meson.project_build_root()])
  # Tells clang-tidy and editors its flags.
  static_library('alternation-as-plain-c', 'alternation.c', c_args: '-fopenmp', dependencies: weft, build_by_default: false)
endif

starpu = dependency('starpu-1.4', 'starpu-1.3', required: false, include_type: 'system')
bench_config.set10('HAVE_STARPU', bench_peers and starpu.found())
if bench_peers and starpu.found()
  bench_programs += executable('weft-bench-starpu', 'adapters/starpu.c', 'features/starpu.c',
    dependencies: [bench_runner, starpu])
elif bench_peers
  message('The benchmark leaves out StarPU: it needs starpu-1.3 or starpu-1.4')
endif

tbb = dependency('tbb', version: '>= 2021', required: false, include_type: 'system')
bench_config.set10('HAVE_TBB', bench_peers and have_cpp and tbb.found())
if bench_peers and have_cpp and tbb.found()
  bench_programs += executable('weft-bench-tbb', 'adapters/tbb.cpp', 'features/tbb.cpp',
    dependencies: [bench_runner, tbb])
elif bench_peers
  message('The benchmark leaves out oneTBB: it needs that library and a C++ compiler')
endif

# Its headers may lie anywhere, and need C++20.
taskflow_args = get_option('taskflow') == '' ? [] : ['-isystem', get_option('taskflow') / 'include']
have_taskflow = bench_peers and have_cpp and meson.get_compiler('cpp').has_header_symbol('taskflow/taskflow.hpp',
  'tf::TaskGroup', args: taskflow_args + '-std=gnu++20')
bench_config.set10('HAVE_TASKFLOW', have_taskflow)
if have_taskflow
  bench_programs += executable('weft-bench-taskflow', 'adapters/taskflow.cpp', cpp_args: taskflow_args,
    dependencies: [bench_runner, threads], override_options: ['cpp_std=gnu++20'])
elif bench_peers
  message('The benchmark leaves out Taskflow: it needs version 4, which -Dtaskflow=PREFIX can name, and C++20')
endif

bench_config.set10('HAVE_STATIC', have_cpp)
if have_cpp
  bench_programs += executable('weft-bench-static', 'adapters/static.cpp', dependencies: [bench_runner, threads])
endif

subdir('device')
subdir('mixed')
subdir('cluster')
if not is_disabler(weftcc)
  subdir('annotated')
  subdir('solvers')
endif
subdir('skeletons')

bench_programs += weft_tool
bench_config.set10('HAVE_WEFTCC', not is_disabler(weftcc))
bench_config.set10('HAVE_TOOLS', have_report and have_overhead)
bench_config.set10('HAVE_PLOT', glib.found())
bench_config.set_quoted('SOURCE_FOLDER', meson.current_source_dir())
configure_file(output: 'bench_config.h', configuration: bench_config)

bench_driver = executable('weft-bench', 'driver/cholesky.c', 'driver/cluster.c', 'driver/command.c',
  'driver/device.c', 'driver/grain.c', 'driver/main.c', 'driver/mixed.c', 'driver/openmp.c', 'driver/overview.c',
  'driver/rows.c', 'driver/runtime.c', 'driver/scale.c', 'driver/shell.c', 'driver/table.c',
  'driver/tasks.c', 'driver/trial.c', 'driver/skeletons.c', 'driver/solvers.c', 'support.c', 'workloads/graph.c',
  include_directories: internal_include,
  dependencies: [weft, libm],
  link_with: [mixed_cases, glib.found() ? weft_plot : []],
  link_depends: bench_programs)

bench_careless = executable('careless', 'tests/careless.c', 'features/sequential.c', dependencies: bench_runner)

# The peers' races must not fail a test. So they run on one thread, and StarPU, which cannot, not at all.
test('quick', bench_driver, args: ['--quick', '--runtime=weft', 'all'], suite: 'bench', is_parallel: false,
  timeout: 300)
bench_tested_peers = []
foreach name : ['libgomp', 'libomp', 'tbb', 'taskflow']
  bench_tested_peers += bench_config.get('HAVE_' + name.to_upper()) == 1 ? ['--runtime', name] : []
endforeach
if bench_tested_peers.length() > 0
  test('peers', bench_driver, args: ['--quick', '--threads=1', bench_tested_peers,
    '--row=[1-3finov]*', '--row=a[cf]*', '--row=wa*', '--row=commute', '--row=re*', '--row=sc*', '--row=graph-random'], suite: 'bench', timeout: 120)
  test('solvers of peers', bench_driver, args: ['--quick', '--threads=1', bench_tested_peers, 'solvers'], suite: 'bench')
endif
if 'libgomp' in bench_openmp_commands
  test('openmp', bench_driver, args: ['--quick', '--runtime=weft-omp', 'openmp'], suite: 'bench', timeout: 120)
  test('openmp of peers', bench_driver, args: ['--quick', '--threads=1', '--graph=random', '--row=omp-*', '--runtime=gomp',
    'libomp' in bench_openmp_commands ? ['--runtime=llvm', '--runtime=llvm-best'] : [], 'openmp'], suite: 'bench',
    timeout: 120)
  test('wrong server', find_program('tests/wrong_server.sh'), args: bench_driver, suite: 'bench')
endif
bench_tested_builders = []
foreach name, runtime : {'TBB': 'tbb-built', 'TASKFLOW': 'tf-built'}
  bench_tested_builders += bench_config.get('HAVE_' + name) == 1 ? ['--runtime', runtime] : []
endforeach
if bench_tested_builders.length() > 0
  test('built peers', bench_driver, args: ['--quick', '--threads=1', bench_tested_builders, 'recorded'],
    suite: 'bench', timeout: 120)
endif
if have_cpp
  test('static schedule', bench_driver, args: ['--quick', '--threads=3', '--runtime=static', 'recorded'],
    suite: 'bench', timeout: 120)
endif
test('dropped dependence', find_program('tests/dropped_dependence.sh'),
  args: [bench_driver, bench_careless], suite: 'bench', timeout: 120)

subdir('simulations')
if glib.found()
  subdir('contention')
  subdir('irregular')
endif
