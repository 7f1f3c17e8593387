/* A slow network between the ranks of one machine, through MPI's profiling interface. A receive ends no
 * sooner than the delay after its MPI_Isend began, and no CPU time goes into that.
 *
 * It covers MPI_Recv, and what libweft-mpi uses: MPI_Improbe, MPI_Imrecv and MPI_Testsome. Only one thread at
 * a time may make these calls, and a pair and tag may be in use on only one communicator. */
#ifndef BENCH_CLUSTER_DELAY_H
#define BENCH_CLUSTER_DELAY_H

/* Collective, with no message in flight. With 0, calls pass straight through. */
void delay_set(double seconds);

#endif
