/* For report.sh: rank 0 gets two messages, on two communicators, and naps between them. */
#include <require.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <weft/mpi.h>

enum { NAP_US = 2000 };

/* Stands for a host whose clock is ahead. */
static time_t skew;

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_id == CLOCK_REALTIME) tp->tv_sec += skew;
    return status;
}

static void nap_cpu(void *const *arg)
{
    (void)arg;
    usleep(NAP_US);
}

int main(int argc, char **argv)
{
    static weft_kernel nap = {.name = "nap", .cpu = nap_cpu};
    int level, rank;
    long x = 0, y = 0;
    const char *launched_as = getenv("OMPI_COMM_WORLD_RANK");
    if (!launched_as) launched_as = getenv("PMI_RANK");
    require(launched_as);
    skew = *launched_as == '1' ? 1000 : 0;

    MPI_Comm reversed;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    require_ok(weft_init(&(weft_config){.workers = 1}));
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    if (rank == 1) {
        weft_mpi_send(weft_in(&x, 1), 1, 0, reversed);
        weft_mpi_send(weft_in(&y, 1), 0, 1, MPI_COMM_WORLD);
    } else {
        weft_mpi_recv(weft_out(&y, 1), 1, 1, MPI_COMM_WORLD);
        weft_task(&nap, weft_out(&x, 1), weft_in(&y, 1));
        weft_mpi_recv(weft_out(&x, 1), 0, 0, reversed);
    }
    require_ok(weft_shutdown());
    MPI_Comm_free(&reversed);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
