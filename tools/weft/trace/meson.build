libdw = dependency('libdw', required: false)
if not libdw.found()
  message('OpenMP\'s tasks and regions will be named by their offsets: functions and lines need libdw')
endif

# The reader, for the commands that take a trace and for the tests.
trace_reader = declare_dependency(
  link_with: static_library('trace-reader', 'blocks.c', 'commands.c', 'definitions.c', 'graph.c', 'input.c',
    'openmp.c', 'path.c', 'progress.c', 'read.c', libdw.found() ? 'symbols.c' : 'no_symbols.c', 'sweep.c',
    'threads.c', 'trace.c', '../console.c',
    dependencies: [weft_internal, glib, libdw]),
  dependencies: [weft_internal, glib])
