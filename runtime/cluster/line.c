#include "audit.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_int line_key = MPI_KEYVAL_INVALID;

/* ---- Closing. MPI lets a communicator be freed with operations pending, but tasks need it to start. ---- */

/* A task that ends when its line falls silent. */
struct closer {
    struct operation operation;
    const struct line *line;
};

static struct queue closers;

static bool line_is_busy(const struct line *line)
{
    return line->shared.channel_count || line->collectives.first || line->current;
}

static void closer_proceed(struct operation *self)
{
    queue_append(&closers, self);
}

bool lines_poll(void)
{
    bool any = false;
    struct queue waiting = closers;
    closers.first = NULL;
    for (struct operation *closer; (closer = queue_take(&waiting));) {
        bool busy = line_is_busy(((struct closer *)closer)->line);
        (busy ? closer_proceed : operation_end)(closer);
        any |= !busy;
    }
    return any;
}

static bool line_is_silent(const struct line *line)
{
    traffic_lock();
    bool busy = line_is_busy(line);
    traffic_unlock();
    return !busy;
}

/* Tasks of other communicators are not waited for: they may need what this thread has yet to submit. */
static bool line_await_silence(struct line *line)
{
    static weft_kernel kernel = {.name = "(communicator)"};
    traffic_lock();
    struct closer *closer = line_is_busy(line) ? operation_create(sizeof *closer) : NULL;
    traffic_unlock();
    if (closer) {
        const weft_item items[] = {weft_out(&line->closed, 1), weft_here()};
        *closer = (struct closer){{.proceed = closer_proceed}, line};
        operation_submit(&closer->operation, &kernel, items, 2, 0);
        weft_wait_on(items[0]);
    }
    if (!line_is_silent(line)) weft_drain();
    return line_is_silent(line);
}

static void line_free(struct line *line)
{
    if (line->duplicate == DUPLICATE_READY && line->shared.comm != MPI_COMM_WORLD)
        PMPI_Comm_free(&line->own.comm);
    mailbox_close(&line->shared);
    mailbox_close(&line->own);
    free(line->world_ranks);
    free(line);
}

/* MPICH deletes attributes under a lock of its own, and only once the last request is over. Nothing can be
 * waited for there, so this stands in front, by MPI's profiling interface. */
WEFT_API int MPI_Comm_free(MPI_Comm *comm)
{
    struct line *line;
    int found = 0;
    if (line_key != MPI_KEYVAL_INVALID && comm && *comm != MPI_COMM_NULL)
        MPI_Comm_get_attr(*comm, line_key, &line, &found);
    if (found && line_await_silence(line)) {
        line->closed = true;
        MPI_Comm_delete_attr(*comm, line_key);
        line_free(line);
    }
    return PMPI_Comm_free(comm);
}

/* For a communicator that ends in some other way. */
static int line_delete(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)unused;
    struct line *line = value;
    if (!line->closed && line_await_silence(line)) line_free(line);
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static int on_finalize(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)value, (void)unused;
    if (traffic_has_tasks()) weft_drain();
    audit_close();
    return MPI_SUCCESS;
}

/* ---- Opening ---- */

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

    int key, finalize_key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, line_delete, &key, NULL);
    line_key = key;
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

int tag_limit(void)
{
    int *limit, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &limit, &found);
    return found ? *limit : PORTABLE_TAG_LIMIT;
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
