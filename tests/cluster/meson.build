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
                                  dependencies: [weft_mpi, test_require])],
    env: ranks_env + {'WEFT_DEVICES': 'all'})
endforeach

test('cluster-alone', executable('cluster-alone', 'alone.c', dependencies: [weft_mpi, test_require]), suite: 'cluster',
  timeout: 120, env: ranks_env)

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
