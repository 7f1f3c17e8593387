# Older versions of Meson do not find MPICH by themselves.
mpi = dependency('', required: false)
if get_option('mpi_package') == '' and not get_option('mpi').disabled()
  mpi = dependency('mpi', language: 'c', required: false, include_type: 'system')
endif
if not mpi.found()
  mpi = dependency(get_option('mpi_package') == '' ? 'mpich' : get_option('mpi_package'),
    required: get_option('mpi'), include_type: 'system')
endif
if not mpi.found()
  message('libweft-mpi is left out, so programs run as one process: it needs MPI')
  subdir_done()
endif

cluster_sources = files('audit.c', 'collective.c', 'condition.c', 'line.c', 'mailbox.c', 'message.c', 'operation.c',
  'parcel.c', 'plain.c', 'transport.c')

# For tests and benchmarks: `mpiexec, args: ['-n', ranks, program], env: mpiexec_env`.
mpiexec = find_program('mpiexec', required: false)
if mpiexec.found()
  mpiexec = find_program('../../tests/support/mpiexec.sh')
endif
mpiexec_env = {
  'OMPI_ALLOW_RUN_AS_ROOT': '1',
  'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
  'OMPI_MCA_rmaps_base_oversubscribe': '1',
  'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
  # Shared memory only, which also spares each start the search for networks.
  'OMPI_MCA_pml': 'ob1',
  'OMPI_MCA_btl': 'self,vader',
  'OMPI_MCA_oob_tcp_if_include': 'lo',
}
