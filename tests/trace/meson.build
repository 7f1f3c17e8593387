if not glib.found()
  subdir_done()
endif

trace_fixture = declare_dependency(
  link_with: static_library('trace-fixture', 'fixture.c', '../support/main.c', '../support/capture.c',
    '../support/expect.c', '../support/latch.c', include_directories: '../support', dependencies: [check, trace_reader]),
  include_directories: '../support',
  dependencies: [check, trace_reader])

foreach name : ['contents', 'files', 'graph']
  test('trace-' + name, executable('trace-' + name, name + '.c', dependencies: trace_fixture),
    suite: 'trace', timeout: 300, env: test_env + {'G_SLICE': 'always-malloc'})
endforeach
