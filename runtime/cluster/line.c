#include "line.h"

#include <stdlib.h>

static int line_key = MPI_KEYVAL_INVALID;

/* MPI lets a communicator be freed with operations pending, but tasks that have yet to start still need it.
 */
static void traffic_finish(void)
{
    if (traffic_is_pending()) weft_drain();
}

static bool line_is_busy(const struct line *line)
{
    traffic_lock();
    bool busy = line->shared.channel_count || line->collectives.first || line->current;
    traffic_unlock();
    return busy;
}

static int line_delete(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)key, (void)unused;
    struct line *line = value;
    if (line_is_busy(line)) traffic_finish();
    if (line_is_busy(line)) return MPI_SUCCESS;
    if (line->duplicate == DUPLICATE_READY && comm != MPI_COMM_WORLD) MPI_Comm_free(&line->own.comm);
    mailbox_close(&line->shared);
    mailbox_close(&line->own);
    free(line->world_ranks);
    free(line);
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static int on_finalize(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)value, (void)unused;
    traffic_finish();
    return MPI_SUCCESS;
}

static const char *mpi_check(void)
{
    int begun, ended, level = MPI_THREAD_MULTIPLE;
    MPI_Finalized(&ended);
    if (ended) return "MPI_Finalize has been called";
    if (line_key != MPI_KEYVAL_INVALID) return NULL;
    MPI_Initialized(&begun);
    if (begun) MPI_Query_thread(&level);
    if (!begun || level != MPI_THREAD_MULTIPLE)
        return "MPI must be started by MPI_Init_thread with MPI_THREAD_MULTIPLE";

    int finalize_key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, line_delete, &line_key, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &finalize_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key, NULL);
    return NULL;
}

static struct line *line_of(MPI_Comm comm)
{
    struct line *line;
    int found, is_inter;
    MPI_Comm_get_attr(comm, line_key, &line, &found);
    if (found) return line;
    if (!(line = malloc(sizeof *line))) return NULL;
    MPI_Comm_test_inter(comm, &is_inter);
    *line = (struct line){.is_inter = is_inter, .shared.comm = comm, .own.exclusive = true};
    MPI_Comm_rank(comm, &line->rank);
    MPI_Comm_size(comm, &line->ranks);
    (is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &line->peers);
    MPI_Comm_set_attr(comm, line_key, line);
    return line;
}

const char *line_find(MPI_Comm comm, struct line **line)
{
    traffic_lock();
    const char *fault = mpi_check();
    if (!fault && comm == MPI_COMM_NULL) fault = "the communicator is MPI_COMM_NULL";
    *line = fault ? NULL : line_of(comm);
    traffic_unlock();
    return fault || *line ? fault : OUT_OF_MEMORY;
}

int line_world_rank(struct line *line, int peer)
{
    if (line->shared.comm == MPI_COMM_WORLD) return peer;
    if (!line->world_ranks && !(line->world_ranks = calloc((size_t)line->peers, sizeof(int)))) return -1;
    if (line->world_ranks[peer] == 0) {
        MPI_Group peers, world;
        int rank;
        (line->is_inter ? MPI_Comm_remote_group : MPI_Comm_group)(line->shared.comm, &peers);
        MPI_Comm_group(MPI_COMM_WORLD, &world);
        MPI_Group_translate_ranks(peers, 1, &peer, world, &rank);
        MPI_Group_free(&peers);
        MPI_Group_free(&world);
        line->world_ranks[peer] = rank == MPI_UNDEFINED ? 0 : rank + 1;
    }
    return line->world_ranks[peer] - 1;
}
