#!/usr/bin/env bash
# mpiexec with a temporary folder of its own. Open MPI's launchers race to make and remove one that they share.
# Ranks talk through shared memory, or with RANKS_NETWORK=tcp through the loopback interface.
folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
export HYDRA_IFACE=lo UCX_TLS=self,sm
if [[ ${RANKS_NETWORK-} == tcp ]]; then
    export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo
    export UCX_TLS=self,tcp UCX_NET_DEVICES=lo MPIR_CVAR_NOLOCAL=1
fi
OMPI_MCA_orte_tmpdir_base=$folder PRTE_MCA_prte_tmpdir_base=$folder mpiexec "$@"
