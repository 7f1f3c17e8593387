/* What this library keeps for each of the program's communicators. */
#ifndef WEFT_CLUSTER_LINE_H
#define WEFT_CLUSTER_LINE_H

#include "mailbox.h"

/* Collectives and the messages of arrays travel on a duplicate, so they never meet the program's own calls.
 * The first collective makes it. */
struct line {
    int rank, ranks, peers; /* on an intercommunicator, the peers are the other group */
    bool is_inter;
    int *world_ranks;           /* of the peers, plus 1; each is looked up when it is first needed */
    struct mailbox shared, own; /* `own.comm` is the duplicate */
    struct queue collectives;   /* those that have not begun */
    struct operation *current;
    atomic_bool closed; /* the program has freed the communicator */
    struct line *next;
    enum { DUPLICATE_ABSENT, DUPLICATE_COMING, DUPLICATE_READY } duplicate;
};

/* Returns NULL, or why MPI or the communicator cannot be used. `level` is the thread level that the caller
 * needs. Takes the lock. */
const char *line_find(MPI_Comm comm, int level, struct line **line);
/* The level that MPI provides, once a line has been found. */
int line_thread_level(void);

/* NULL if the communicator has none. Makes no call of MPI. Under the lock. */
struct line *line_of(MPI_Comm comm);
/* For a communicator that is about to be freed: waits until nothing needs it. Called without the lock. */
void line_close(MPI_Comm comm);

/* The peer's rank in MPI_COMM_WORLD, or -1. Under the lock. */
int line_world_rank(struct line *line, int peer);

/* The largest tag that this MPI takes, once a line has been found. */
int tag_limit(void);

/* Defined by collective.c. An allreduce of arrays, and a vote on their ledgers alone, which is no task. */
int collective_submit_stamped(weft_item inout, const weft_reducer *op, MPI_Comm comm, weft_item site);
void collective_launch_vote(struct line *line);

/* Defined by message.c; like weft_mpi_send_at or weft_mpi_recv_at. */
int message_submit(struct line *line, struct mailbox *mailbox, bool sends, weft_item access, int peer,
                   int tag, weft_item site);

#endif
