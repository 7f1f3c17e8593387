#!/usr/bin/env bash
# mpiexec with a temporary folder of its own. Open MPI's launchers race to make and remove one that they share.
folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
OMPI_MCA_orte_tmpdir_base=$folder PRTE_MCA_prte_tmpdir_base=$folder mpiexec "$@"
