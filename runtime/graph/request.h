/* A submission, checked and summed up. */
#ifndef WEFT_GRAPH_REQUEST_H
#define WEFT_GRAPH_REQUEST_H

#include "runtime/graph/items.h"
#include "runtime/graph/task.h"

#define MAX_ITEMS (1 << 20)
#define PLAIN_ITEMS 12
#define ANY_DEVICE (-1)

struct request {
    weft_kernel *kernel;
    const weft_item *items;
    size_t count;

    const char *file;
    uint32_t line;
    uint32_t args, accesses; /* the latter counts workspaces too */
    size_t value_bytes, touched_bytes;
    uint16_t flags; /* for the task */
    bool has_grid;
    bool plain; /* it has at most PLAIN_ITEMS, and only plain accesses, values of a word, and a site */
    int32_t priority;
    unsigned processors; /* of enum weft_processor; 0 for any */
    int device;

    /* Left to the caller. */
    uint32_t places;
    bool running; /* it has begun, alone, so it needs no tokens and counts as a writer */
    bool interim; /* it combines part of a run of reduce accesses, whose rest need not wait for it */
    struct failure *failure; /* it is refused, and only poisons what it would have written */
    struct weft_deferred *deferred;
};

/* Fills the request from its first three fields, with the rest zero. If that fails, weft_error() has the
 * cause, and the request still has its file and line. */
int request_scan(struct request *request);

/* "weft_in2d", say. */
const char *request_access_name(const weft_item *item);
/* Sets weft_error() for an unsound access, the item at `index`. */
int request_explain(const weft_item *item, size_t index, enum access_fault fault);

/* Kernels are timed by the power of two of the bytes they touch. */
ALWAYS_INLINE unsigned size_class_of(size_t bytes)
{
    return 63U - (unsigned)__builtin_clzll(bytes | 1);
}

#endif
