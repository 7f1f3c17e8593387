#include "audit.h"

#include "condition.h"
#include "plain.h"
#include <stdio.h>
#include <stdlib.h>

/* Every MPI takes the tags up to this. */
enum { PORTABLE_TAG_LIMIT = 32767 };

static struct line *lines;

/* Set once, before the first line is made. */
static struct {
    atomic_bool is_known;
    int line_key, thread_level, tag_limit;
    char world_fault[400];
} mpi;

struct line *line_of(MPI_Comm comm)
{
    struct line *line = lines;
    while (line && (line->shared.comm != comm || line->closed)) line = line->next;
    return line;
}

/* ---- Closing. MPI lets a communicator be freed with operations pending, but tasks need it to start. ---- */

static weft_kernel closing_kernel = {.name = "(communicator)"};

static bool messages_have_begun(const void *line)
{
    return ((const struct line *)line)->shared.channel_count == 0;
}

static bool line_is_silent(const void *subject)
{
    const struct line *line = subject;
    return messages_have_begun(line) && !line->collectives.first && !line->current;
}

/* Under the lock. */
static void lines_sweep(void)
{
    for (struct line **link = &lines, *line; (line = *link);) {
        if (!line->closed || !line_is_silent(line)) {
            link = &line->next;
            continue;
        }
        *link = line->next;
        if (line->duplicate == DUPLICATE_READY)
            traffic_require(MPI_Comm_free(&line->own.comm), "freeing a communicator");
        mailbox_close(&line->shared);
        mailbox_close(&line->own);
        free(line->world_ranks);
        free(line);
    }
}

void line_close(MPI_Comm comm)
{
    /* Not under the lock: a library may free its communicators in a callback, under a lock of MPI's. */
    struct line *line;
    int found = 0;
    if (!mpi.is_known || comm == MPI_COMM_NULL ||
        MPI_Comm_get_attr(comm, mpi.line_key, (void *)&line, &found) != MPI_SUCCESS || !found)
        return;
    condition_await(&closing_kernel, line_is_silent, line);
    traffic_lock();
    traffic_require(MPI_Comm_delete_attr(comm, mpi.line_key), "freeing a communicator");
    lines_sweep();
    traffic_unlock();
}

/* MPICH calls this inside MPI_Comm_free under a lock of its own, where not even ours may be taken. All
 * messages have begun by then: line_close has waited for them, or else the mailbox is unguarded. Only
 * MPI_Finalize can find some left. */
static int line_delete(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)unused;
    struct line *line = value;
    if (!messages_have_begun(line)) condition_await(&closing_kernel, messages_have_begun, line);
    line->closed = true;
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static int on_finalize(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)value, (void)unused;
    traffic_pause(false);
    if (traffic_has_tasks()) weft_drain();
    audit_close();
    return MPI_SUCCESS;
}

/* ---- Opening ---- */

/* Under the launcher of another MPI, each process starts as a job of its own, and would do all the work. */
static int world_check(void)
{
    int ranks, launched = weft_launched_ranks(), code = MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (code == MPI_SUCCESS && ranks == 1 && launched > 1)
        snprintf(mpi.world_fault, sizeof mpi.world_fault,
                 "the launcher started %d processes or more, but MPI_COMM_WORLD has only this one; use the "
                 "launcher of "
                 "the MPI that Weft was built with, or call weft_join(NULL) if each is meant to work alone",
                 launched);
    return code;
}

static int mpi_learn(void)
{
    int finalize_key, *limit, found = 0;
    int code = MPI_Query_thread(&mpi.thread_level) ?: world_check()
        ?: MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&limit, &found)
        ?: MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, line_delete, &mpi.line_key, NULL)
        ?: MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &finalize_key, NULL)
        ?: MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key, NULL);
    mpi.tag_limit = found ? *limit : PORTABLE_TAG_LIMIT;
    mpi.is_known = code == MPI_SUCCESS;
    return code;
}

static const char *mpi_check(int level)
{
    int begun = 1, ended, code = MPI_Finalized(&ended);
    if (code == MPI_SUCCESS && ended) return "MPI_Finalize has been called";
    if (!mpi.is_known) code = code ?: MPI_Initialized(&begun) ?: begun ? mpi_learn() : MPI_SUCCESS;
    if (code != MPI_SUCCESS) return mpi_fault(code);
    if (begun && mpi.thread_level >= level) return NULL;
    return level == MPI_THREAD_MULTIPLE
               ? "MPI must be started by MPI_Init_thread with MPI_THREAD_MULTIPLE"
               : "MPI must be started by MPI_Init_thread with MPI_THREAD_MULTIPLE or MPI_THREAD_SERIALIZED";
}

static const char *line_open(MPI_Comm comm, struct line **opened)
{
    int found, is_inter = 0, code = MPI_Comm_get_attr(comm, mpi.line_key, (void *)opened, &found);
    if (code != MPI_SUCCESS || found) return mpi_fault(code);
    lines_sweep();
    struct line *line = malloc(sizeof *line);
    /* Peers may be waiting for the call that needs it, and there is no way to tell them. */
    if (!line) traffic_abandon(OUT_OF_MEMORY " for a communicator");
    *line = (struct line){.shared = {.comm = comm, .is_unguarded = !plain_calls_are_seen()},
                          .own.exclusive = true,
                          .next = lines};
    code = MPI_Comm_test_inter(comm, &is_inter) ?: MPI_Comm_rank(comm, &line->rank) ?: MPI_Comm_size(comm, &line->ranks)
        ?: (is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &line->peers) ?: MPI_Comm_set_attr(comm, mpi.line_key, line);
    if (code != MPI_SUCCESS) {
        free(line);
        return mpi_fault(code);
    }
    line->is_inter = is_inter;
    *opened = lines = line;
    return NULL;
}

const char *line_find(MPI_Comm comm, int level, struct line **line)
{
    traffic_lock();
    const char *fault = mpi_check(level);
    if (!fault && comm == MPI_COMM_NULL) fault = "the communicator is MPI_COMM_NULL";
    if (!fault && comm != MPI_COMM_SELF && mpi.world_fault[0]) fault = mpi.world_fault;
    if (!fault) fault = line_open(comm, line);
    traffic_unlock();
    return fault;
}

int line_thread_level(void)
{
    return mpi.thread_level;
}

int tag_limit(void)
{
    return mpi.tag_limit;
}

int line_world_rank(struct line *line, int peer)
{
    if (line->shared.comm == MPI_COMM_WORLD) return peer;
    if (!line->world_ranks && !(line->world_ranks = calloc((size_t)line->peers, sizeof(int)))) return -1;
    if (line->world_ranks[peer] == 0) {
        MPI_Group peers, world;
        int rank = MPI_UNDEFINED;
        int code = (line->is_inter ? MPI_Comm_remote_group : MPI_Comm_group)(line->shared.comm, &peers)
            ?: MPI_Comm_group(MPI_COMM_WORLD, &world) ?: MPI_Group_translate_ranks(peers, 1, &peer, world, &rank)
            ?: MPI_Group_free(&peers) ?: MPI_Group_free(&world);
        line->world_ranks[peer] = code != MPI_SUCCESS || rank == MPI_UNDEFINED ? 0 : rank + 1;
    }
    return line->world_ranks[peer] - 1;
}
