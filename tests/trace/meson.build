if not glib.found()
  subdir_done()
endif

# The shared support is built again, since it brings the shared library and these tests use the static one.
trace_fixture = declare_dependency(
  link_with: static_library('trace-fixture', 'fixture.c', '../support/main.c', '../support/capture.c',
    '../support/expect.c', '../support/threads.c', include_directories: '../support',
    dependencies: [check, trace_reader]),
  include_directories: '../support',
  dependencies: [check, trace_reader])

trace_tests = ['contents', 'files']
if get_option('b_sanitize') != 'thread' # the rest have one thread
  trace_tests += ['graph'] + (have_report ? ['findings', 'damage'] : [])
endif

foreach name : trace_tests
  test('trace-' + name,
    executable('trace-' + name, name + '.c',
      dependencies: [trace_fixture, have_report ? [weft_report, weft_export] : []]),
    suite: 'trace', timeout: 300, env: test_env + {'G_SLICE': 'always-malloc'})
endforeach

if not have_report or get_option('b_sanitize') != 'none'
  subdir_done()
endif

faults = executable('trace-faults', 'faults.c', dependencies: weft_replay)
script_env = test_env + {'SOURCE': meson.project_source_root()}

# run.sh builds the program itself. The target tells clang-tidy and editors its flags.
executable('trace-openmp', 'openmp/constructs.c', c_args: '-fopenmp', link_args: '-fopenmp', build_by_default: false)
if not meson.is_cross_build()
  test('trace-run', find_program('run.sh'), args: [weft_tool, faults, libweft_omp, libdw.found().to_string()],
    env: script_env, suite: 'trace', timeout: 120)
endif

have_readers = true
foreach name : ['jq', 'dot', 'pj_dump']
  have_readers = have_readers and find_program(name, required: false).found()
endforeach
if have_readers
  test('trace-commands', find_program('commands.sh'), args: [weft_tool, faults], env: script_env,
    suite: 'trace', timeout: 120)
else
  message('The test of weft report and weft export is left out: it needs jq, dot and pj_dump')
endif

chromium = find_program('chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome', required: false)
if chromium.found()
  test('trace-page', find_program('page.sh'), args: [weft_tool, faults, chromium.full_path()], env: script_env,
    suite: 'trace', timeout: 120)
else
  message('The test of the report\'s page is left out: it needs Chromium')
endif
