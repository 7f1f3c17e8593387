# OpenMP programs as GCC builds them, each run on libgomp and on Weft. A native file may name other compilers.
openmp_compilers = {}
foreach suffix, name : {'c': 'gcc', 'cpp': 'g++', 'F90': 'gfortran'}
  openmp_compilers += {suffix: find_program(name, required: false)}
endforeach
openmp_sanitizers = get_option('b_sanitize')
# Under ThreadSanitizer Weft leaves the tasks to libgomp, and Clang's other sanitizers cannot meet GCC's.
if (meson.is_cross_build() or not openmp_compilers['c'].found() or openmp_sanitizers == 'thread' or
    (openmp_sanitizers != 'none' and cc.get_id() != 'gcc'))
  subdir_done()
endif

# To GCC, a variable that only a depend clause names is unused.
openmp_flags = ['-fopenmp', '-O2', '-g', '-Wall', '-Wextra', '-Wno-unused-variable', get_option('werror') ? '-Werror' : [],
  openmp_sanitizers == 'none' ? [] : '-fsanitize=' + openmp_sanitizers]
openmp_gcc = [openmp_compilers['c'], openmp_flags, '-D_GNU_SOURCE', '@INPUT@', '-o', '@OUTPUT@']
openmp_env = test_env + {'OMP_MAX_TASK_PRIORITY': '9', 'OMP_CANCELLATION': 'false',
  # Threads that spin for long make a busy machine crawl.
  'GOMP_SPINCOUNT': '1000',
  'ASAN_OPTIONS': test_env['ASAN_OPTIONS'] + ':verify_asan_link_order=0'}
openmp_cases = custom_target(input: 'cases.c', output: 'cases.o', depend_files: 'cases.h', command: [openmp_gcc, '-c'])

openmp_c_files = ['tasks.c', 'depend.c', 'detach.c', 'taskloop.c', 'reductions.c', 'cancel.c', 'target.c',
  'identity.c', 'scheduling.c', 'teams.c', 'declined.c', 'mistakes.c']
openmp_cpp_files = ['objects.cpp', 'members.cpp']
openmp_programs = {}
foreach file : openmp_c_files + openmp_cpp_files + ['fortran.F90']
  name = file.split('.')[0]
  compiler = openmp_compilers[file.split('.')[1]]
  if not compiler.found()
    message('The test openmp-' + name + ' is left out: it needs GCC\'s compiler for ' + file)
    continue
  endif
  openmp_programs += {name: custom_target(input: [file, name == 'fortran' ? [] : openmp_cases], output: name,
    command: [compiler, openmp_flags, '-D_GNU_SOURCE', '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)}
endforeach

openmp_sequential = custom_target(input: 'random/program.c', output: 'sequential.o', depend_files: 'random/program.h',
  command: [openmp_gcc, '-c', '-fno-openmp', '-w'])
openmp_programs += {'random': custom_target(input: ['random/main.c', 'random/program.c', openmp_sequential, openmp_cases],
  output: 'random', command: openmp_gcc, build_by_default: true)}

# A program with no OpenMP loads the plug-in, which needs a library of its own.
openmp_library = [openmp_gcc, '-shared', '-fPIC']
openmp_helper = custom_target(input: 'loading/helper.c', output: 'libhelper.so', command: openmp_library)
openmp_plugin = custom_target(input: 'loading/plugin.c', output: 'plugin.so', depends: openmp_helper,
  command: [openmp_library, '-L@OUTDIR@', '-lhelper', '-Wl,-rpath,$ORIGIN'])
openmp_programs += {'loading': custom_target(input: ['loading/host.c', openmp_cases], output: 'host',
  command: [openmp_gcc, '-fno-openmp', '-ldl', '-DPLUGIN="@0@"'.format(openmp_plugin.full_path())],
  depends: openmp_plugin, build_by_default: true)}

openmp_targets = [libweft_omp]
foreach name, program : openmp_programs
  openmp_targets += program
  test('openmp-' + name, find_program('both.sh'), args: [libweft_omp, program], suite: 'openmp', timeout: 300,
    env: openmp_env + (name in ['cancel', 'objects', 'fortran'] ? {'OMP_CANCELLATION': 'true'} : {}))
endforeach

# This one has Weft's tasks too. Its teams are as large as the workers, or larger.
# Another GCC's linker may not find what libweft needs.
openmp_alternation = custom_target(input: ['alternation.c', openmp_cases, libweft], output: 'alternation',
  command: [openmp_gcc, '-I', meson.project_source_root() / 'include', '-Wl,-rpath,' + meson.project_build_root(),
    '-Wl,--allow-shlib-undefined'],
  build_by_default: true)
foreach sizes : [['2', '2'], ['3', '8']]
  test('openmp-alternation-' + sizes[1], find_program('each.sh'), args: [libweft_omp, openmp_alternation], suite: 'openmp',
    timeout: 300, env: openmp_env + {'WEFT_WORKERS': sizes[0], 'OMP_NUM_THREADS': sizes[1]})
endforeach
test('openmp-alternation-nested', find_program('each.sh'), args: [libweft_omp, openmp_alternation], suite: 'openmp',
  timeout: 300, env: openmp_env + {'WEFT_WORKERS': '3', 'OMP_NUM_THREADS': '3,1'})
test('openmp-alternation-limited', find_program('each.sh'), args: [libweft_omp, openmp_alternation, 'every_worker_*'],
  suite: 'openmp', timeout: 300, env: openmp_env + {'WEFT_WORKERS': '3', 'OMP_NUM_THREADS': '3', 'OMP_THREAD_LIMIT': '2'})
alias_target('openmp-tests', openmp_targets, openmp_alternation)

# Tells clang-tidy and editors the flags of these files. Clang warns of the comparisons that it makes for a taskloop.
openmp_lint_flags = ['-fopenmp', '-Wno-sign-compare', '-DPLUGIN=""']
static_library('openmp-as-plain-files', openmp_c_files, 'alternation.c', 'cases.c', 'loading/helper.c', 'loading/host.c',
  'loading/plugin.c', 'random/main.c', 'random/program.c', have_cpp ? openmp_cpp_files : [],
  c_args: openmp_lint_flags, cpp_args: openmp_lint_flags, include_directories: public_include, build_by_default: false)
