bench_programs += executable('weft-bench-cluster-far', 'far.c', '../support.c', include_directories: '..',
  dependencies: weft)

bench_cluster = bench_has_blas and mpi.found() and mpiexec.found()
bench_config.set_quoted('MPIEXEC', bench_cluster ? mpiexec.full_path() : '')
mpiexec_variables = []
foreach name, value : bench_cluster ? mpiexec_env : {}
  mpiexec_variables += name + '=' + value
endforeach
bench_config.set_quoted('MPIEXEC_VARIABLES', ' '.join(mpiexec_variables))
bench_config.set10('HAVE_STARPU_MPI', false)
if not bench_cluster
  message('The benchmark leaves out clusters: it needs MPI, OpenBLAS and LAPACKE')
  subdir_done()
endif

# A program that links this has its messages delayed on request; see delay.h.
message_delay = declare_dependency(
  link_whole: static_library('bench-delay', 'delay.c', include_directories: '..', dependencies: mpi),
  include_directories: '..', dependencies: mpi)
cluster_runner = declare_dependency(
  link_with: static_library('bench-cluster', 'main.c', '../support.c', '../workloads/matrix.c',
    include_directories: '..', dependencies: [mpi, bench_blas]),
  dependencies: [message_delay, bench_blas, libm])

bench_programs += [
  executable('weft-bench-cluster-mpi', 'mpi.c', dependencies: cluster_runner),
  executable('weft-bench-cluster-scaling', 'scaling.c', '../support.c', dependencies: [message_delay, weft_mpi]),
  executable('weft-bench-cluster-weft', 'weft.c', dependencies: [cluster_runner, weft_mpi]),
]
starpu_mpi = dependency('starpumpi-1.4', 'starpumpi-1.3', required: false, include_type: 'system')
bench_config.set10('HAVE_STARPU_MPI', bench_peers and starpu_mpi.found())
if bench_peers and starpu_mpi.found()
  bench_programs += executable('weft-bench-cluster-starpu', 'starpu.c', dependencies: [cluster_runner, starpu_mpi])
endif
