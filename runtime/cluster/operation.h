/* What messages and collectives share: being a deferred task, and waiting for an MPI request.
 * One lock covers all the state of this library. */
#ifndef WEFT_CLUSTER_OPERATION_H
#define WEFT_CLUSTER_OPERATION_H

#include "parcel.h"
#include <weft/deferred.h>

#define OUT_OF_MEMORY "out of memory"

/* Where a message or collective of distributed arrays stands in the program. All zeros for any other. */
struct stamp {
    uint64_t call, digest; /* from the ledger */
    const char *file;      /* NULL at the program's end */
    long line;
    int peer;
    bool is_set;
    struct operation *older, *newer;
};

/* The first field of a record from operation_create, which operation_end frees. */
struct operation {
    weft_deferred task;
    struct operation *next;                  /* in its queue */
    void (*proceed)(struct operation *self); /* called under the lock once it has started */
    void (*resume)(struct operation *self);  /* called under the lock when its request is complete */
    struct parcel in, out;
    struct stamp stamp;
    char *staging;     /* for its bytes, if they cannot travel from or to their place */
    char *failure;     /* its own, which its peers must hear of */
    MPI_Status status; /* of its last request; MPI_ERROR is always set */
    bool started, failed, is_task;
    bool is_large; /* its request may need many polls */
};

/* All zeros is empty. */
struct queue {
    struct operation *first, *last;
};

void queue_append(struct queue *queue, struct operation *operation);
/* NULL if it is empty. */
struct operation *queue_take(struct queue *queue);

void traffic_lock(void);
/* The tasks of the operations that have ended are completed only here, for that may poll again. */
void traffic_unlock(void);
/* Whether this thread holds the lock. */
bool traffic_is_locked_here(void);
/* While it is paused, polls make no call of MPI. Takes the lock. */
void traffic_pause(bool paused);
/* Whether any operation's task has yet to end. */
bool traffic_has_tasks(void);
/* Whether all operations have ended. Under the lock. */
bool traffic_is_over(void);
/* As a weft_poller's function. Takes the lock. */
int traffic_poll(void);
/* Ends the whole job with this message. */
_Noreturn void traffic_abandon(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, if a call of MPI has failed that other ranks would wait for. `what` says what it was for. */
void traffic_require(int code, const char *what);

/* NULL for MPI_SUCCESS, or else a sentence that lasts until this thread's next call. */
const char *mpi_fault(int code);

/* For an operation that already has its place in a queue, and so must take part even if it is refused.
 * `status` is 0, or what weft_refuse has returned. The last item is the site. Called without the lock. */
int operation_submit(struct operation *self, weft_kernel *kernel, const weft_item *items, size_t count,
                     int status);

/* Makes weft_error() say `cause` again, frees that, and returns `status`. It may be NULL. */
int refusal_restore(int status, char *cause);

/* Starts one that is no task. Called without the lock. */
void operation_launch(struct operation *self);

/* The rest is under the lock. */

/* The caller sets all its bytes. NULL if memory ran out. It has room for its request from the start. */
void *operation_create(size_t bytes);
/* Keeps the first cause. */
void operation_fail(struct operation *self, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Fails it unless the code is MPI_SUCCESS. */
void operation_check(struct operation *self, int code);
const char *operation_failure(const struct operation *self);
/* Takes what the MPI call that made `request` returned. If that is an error, it resumes at once, failed. */
void operation_await(struct operation *self, int code, MPI_Request request);
void operation_end(struct operation *self);

#endif
