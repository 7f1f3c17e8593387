if not mpi.found() or not mpiexec.found()
  subdir_done()
endif

# MPI leaks in components that it has unloaded by then, so no suppression could name them.
ranks_env = test_env + mpiexec_env + {
  'ASAN_OPTIONS': test_env['ASAN_OPTIONS'] + ':detect_leaks=0',
  'TSAN_OPTIONS': test_env['TSAN_OPTIONS'] + ':suppressions=' + meson.current_source_dir() / 'mpi.supp',
}
ranks_harness = static_library('ranks-harness', 'harness.c', dependencies: [weft_mpi, test_require])

foreach name, ranks : {'messages': '2', 'collectives': '3'}
  test('cluster-' + name, mpiexec, suite: 'cluster', timeout: 300,
    args: ['-n', ranks, executable('cluster-' + name, name + '.c', link_with: ranks_harness,
                                  dependencies: [weft_mpi, test_require, libm])],
    env: ranks_env + {'WEFT_DEVICES': 'all'})
endforeach

test('cluster-alone', executable('cluster-alone', 'alone.c', dependencies: [weft_mpi, test_require]), suite: 'cluster',
  timeout: 120, env: ranks_env)

test('cluster-misled', executable('cluster-misled', 'misled.c', dependencies: [weft_mpi, test_require]),
  suite: 'cluster', env: ranks_env)

cluster_serialized = executable('cluster-serialized', 'serialized.c', dependencies: [weft_mpi, test_require])
foreach workers : ['1', '2']
  test('cluster-serialized-' + workers, mpiexec, suite: 'cluster', timeout: 120, args: ['-n', '2', cluster_serialized],
    env: ranks_env + {'WEFT_WORKERS': workers})
endforeach

# While the program spins in MPI, MPI copies Weft's bytes on that thread. ThreadSanitizer soon forgets the stack of such
# a copy, and then no suppression matches. So these tests leave out the accesses of libc's functions.
mixing_env = ranks_env + {'TSAN_OPTIONS': ranks_env['TSAN_OPTIONS'] + ':ignore_interceptors_accesses=1'}

# Weft, a profiler and MPI, in each order in which the loader may search them. What a library needs comes last.
mixing = static_library('mixing', 'mixing.c', dependencies: [weft_mpi, test_require])
profiler = shared_library('profiler', 'profiler.c', dependencies: mpi)
mixing_parts = {'link_whole': [mixing, ranks_harness], 'dependencies': [weft_mpi, test_require]}
foreach order, program : {
  'weft-first': executable('cluster-mixing-weft-first', kwargs: mixing_parts,
    link_with: [libweft_mpi, profiler]),
  'profiler-first': executable('cluster-mixing-profiler-first', 'profiler.c', kwargs: mixing_parts),
  'mpi-first': executable('cluster-mixing-mpi-first', 'profiler.c', dependencies: mpi,
    link_with: shared_library('mixing-inside', kwargs: mixing_parts, override_options: 'b_lundef=false')),
}
  test('cluster-mixing-' + order, mpiexec, suite: 'cluster', timeout: 120, args: ['-n', '2', program],
    env: mixing_env + {'LIBRARY_ORDER': order})
endforeach

# libweft-mpi is first in the search, but the profiler was bound to MPI before it came.
test('cluster-mixing-mpi-private', mpiexec, suite: 'cluster', timeout: 120,
  env: mixing_env + {'LIBRARY_ORDER': 'mpi-private'},
  args: ['-n', '2', executable('cluster-loader', 'loader.c', dependencies: cc.find_library('dl', required: false)),
         profiler, shared_library('mixing-module', kwargs: mixing_parts, link_with: [profiler, libweft_mpi],
                                  override_options: 'b_lundef=false')])

# It replaces the allocator, as the sanitizers do.
if get_option('b_sanitize') == 'none'
  test('cluster-starved', bash, suite: 'cluster', timeout: 300, env: ranks_env + {'SOURCE': meson.project_source_root()},
    args: [files('starved.sh'), mpiexec.full_path(),
           executable('cluster-starved', 'starved.c', link_with: ranks_harness, dependencies: [weft_mpi, test_require])])
endif

if have_report
  test('cluster-report', bash, suite: 'cluster', timeout: 300,
    env: ranks_env + {'SOURCE': meson.project_source_root()},
    args: [files('report.sh'), mpiexec.full_path(), weft_tool,
           executable('cluster-traced', 'traced.c', dependencies: [weft_mpi, test_require])])
endif
