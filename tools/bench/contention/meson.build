contention_counter = declare_dependency(sources: files('recorder.c', 'tally.c', '../support.c'),
  include_directories: '..', dependencies: [glib, threads, libdl, libm])

# It counts only in the build of `tools/dev contention`, where the library calls the hooks that it exports.
executable('weft-contention', 'main.c', 'workloads.c', dependencies: [contention_counter, weft, opencl],
  export_dynamic: true)

test('contention count', executable('check', 'check.c', dependencies: contention_counter), suite: 'bench')
