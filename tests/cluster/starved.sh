#!/usr/bin/env bash
# A lack of memory is an error, and never a hang or a wrong result.
# usage: starved.sh MPIEXEC CLUSTER-STARVED
# shellcheck source-path=SCRIPTDIR
mpiexec=$1 starved=$(realpath "$2")
source "$(dirname "$0")/../project/check.sh"
export OMPI_MCA_odls_base_sigkill_timeout=0

ends_with() { # MESSAGE TEST
    ! timeout -k 5 120 "$mpiexec" -n 2 "$starved" "$2" && grep -F "the job cannot go on: $1" log
}

check "what can fail cleanly does" "$mpiexec" -n 2 "$starved"
check "a message that cannot be taken in ends the job" \
    ends_with "out of memory for a message of 98760 bytes from rank 0" no_room_for_a_message
check "so does a receive that cannot be queued" \
    ends_with "out of memory for a message of 8 bytes from rank 0" no_record_for_a_receive
check "so does a first call on a communicator with no memory" \
    ends_with "out of memory for a communicator" no_record_for_a_communicator
check "so does a shortage that outlasts the reserve" ends_with "out of memory for keeping track" no_room_for_notes
check "so does a collective that MPI turns down on one rank" ends_with "weft_mpi_allreduce failed: MPI says" no_vote
