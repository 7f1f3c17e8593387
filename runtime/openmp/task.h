/* Creating an OpenMP task, running it, and waiting for children. */
#ifndef WEFT_OPENMP_TASK_H
#define WEFT_OPENMP_TASK_H

#include "runtime/exec/submit_context.h"
#include "runtime/openmp/libgomp.h"

/* A task while its body runs. An explicit one is on its thread's stack. */
struct omp_task {
    struct member *member;
    struct function *function; /* NULL for an implicit task */
    struct children *children; /* NULL until one needs a record */
    struct children *outer;    /* as in struct children */
    struct taskgroup *group;   /* the innermost that its children belong to */
    uint32_t depth;            /* of its children */
    uint32_t burst;            /* children since its last wait */
    uint32_t room;             /* for more of them in the queues */
    bool is_final;
};

/* The arguments of a task construct. */
struct task_spec {
    outlined *fn;
    void *data;
    copier *copy;
    size_t size, alignment;
    void **depend;        /* or NULL */
    const ullong *bounds; /* a taskloop's two, for the start of the task's data; or NULL */
    int priority;
    bool is_undeferred, is_final;
    bool is_internal;    /* the function is this library's, and runs even if it is cancelled */
    struct event *event; /* which it needs for its completion, or NULL */
};

void task_create(struct omp_task *creator, const struct task_spec *spec);

/* The kernel of every function. */
void task_cpu(void *const *arg);
/* For a task that is queued. */
struct taskgroup *task_group(const struct task *task);

/* Opens the context of the task's children, if need be. */
struct submit_context task_submit_context(struct omp_task *task);
/* It waits for its children, or for those in a taskgroup. */
void task_note_wait(struct omp_task *task);
/* Waits for the children that a new one with these dependences would follow. */
void task_await_predecessors(struct omp_task *task, void **depend);

#endif
