/* What a recorded graph holds: its submissions as they were made, and what libraries keep with them. */
#ifndef WEFT_RECORDED_RECORDING_H
#define WEFT_RECORDED_RECORDING_H

#include "runtime/graph/footprint.h"
#include "runtime/graph/request.h"

#define MAX_RECORDED (1 << 24)

/* A task, or with no kernel a library's call. */
struct submission {
    weft_kernel *kernel;
    int (*call)(const void *data);
    void *data; /* the task's items and then its large values, or the call's bytes */
    size_t item_count, touched_bytes;
};

struct kept_object {
    void *object;
    int (*on_run)(void *object);
    void (*on_free)(void *object);
};

struct temporary {
    atomic_size_t users; /* the graphs whose tasks touch it, and its live releases */
    struct shape bytes;
    void (*release)(void *);
};

/* Its recorder has it alone. After that, only `users` and `repeater` change. */
struct weft_graph {
    atomic_size_t users; /* the program, and its live runs */
    uint64_t number;
    VECTOR(struct submission) submissions;
    VECTOR(struct kept_object) objects;
    VECTOR(struct temporary *) temporaries;
    struct footprint *footprint;
    bool has_calls, uses_devices;
    int status; /* of the first refusal */
    char *cause;
    /* A run takes this for its time. One that finds none makes its own. */
    _Atomic(struct repeater *) repeater;
};

/* NULL if memory ran out. */
struct weft_graph *recording_create(void);
/* All but its repeater. A temporary may have to wait for a download, so no device's thread may call these. */
void recording_free(struct weft_graph *graph);
void temporary_drop(void *temporary);

/* These set weft_error() if they fail. The request is sound, and has its places. */
int recording_add_task(struct weft_graph *graph, const struct request *request);
int recording_add_call(struct weft_graph *graph, int (*call)(const void *data), const void *data,
                       size_t bytes);
int recording_add_temporary(struct weft_graph *graph, struct shape bytes, void (*release)(void *));
/* Comes before the submissions of a run of `inner` are recorded. */
int recording_admit_run(struct weft_graph *graph, const struct weft_graph *inner, size_t times);

/* Keeps weft_error() for weft_graph_end, if it is the first. Returns `status`. */
int recording_spoil(struct weft_graph *graph, int status);

#endif
