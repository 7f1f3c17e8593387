# The reader, for the commands that take a trace and for the tests.
trace_reader = declare_dependency(
  link_with: static_library('trace-reader', 'blocks.c', 'commands.c', 'definitions.c', 'graph.c', 'input.c',
    'path.c', 'progress.c', 'read.c', 'sweep.c', 'threads.c', 'trace.c', '../console.c',
    dependencies: [weft_internal, glib]),
  dependencies: [weft_internal, glib])
