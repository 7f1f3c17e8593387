/* The one order in which a kernel and its CPU version reduce floating-point numbers.
 *
 * The iterations of a nest are cut into consecutive blocks, by the loops' counts alone. Within a block,
 * iteration k of the innermost loop accumulates into lane k % ORDER_LANES. The lanes are combined by halving,
 * and the blocks from first to last. So a GPU gives a block to a work-group of any size, and a CPU vectorises
 * over the lanes.
 *
 * The text here is both C and OpenCL C. The user's code accumulates into weft_own3, for argument 3, and each
 * iteration starts by loading that from its lane. */
#ifndef WEFTCC_ORDER_H
#define WEFTCC_ORDER_H

#include "model/nest.h"
#include "model/reducer.h"

enum { ORDER_LANES = 64, ORDER_MOST_BYTES = 64 };

typedef struct ordered {
    const section *section;
    const reducer *reducer;
    const char *type;
    unsigned arg;
    long capacity; /* in scalars */
    bool varies;   /* its size does. The length is then 0 whenever it exceeds the capacity. */
    const char *length;
} ordered;

typedef struct order {
    const list *loops;
    list *reductions;   /* empty if the nest needs no order */
    const char *blocks; /* from order_blocks_declare */
} order;

/* Those who share a block: a number for each, how many they are, and a statement that makes them meet. */
typedef struct team {
    const char *member, *size, *barrier;
} team;

order order_find(const task *t, const list *loops);
const ordered *order_of(const order *o, const section *s);
/* Declares the `length` of one that varies, from the factors of its size. */
const char *order_length_declare(const ordered *r, const char *count, const char *stride);

/* Code for the host, which declares weft_blocksD: how many blocks a loop is cut into. D is 0 for the
 * innermost loop. `counts` has those of the outer loops, as far as the host can tell them. */
const char *order_blocks_declare(const order *o, const list *counts);
/* For the loop whose count is weft_countD, declares weft_shareD: its iterations in each block. */
const char *order_share_declare(const order *o, size_t level, const char *blocks);
/* `statement` for each scalar weft_i of the reduction. */
const char *order_each(const ordered *r, const char *statement);
/* And the counters of the loops here, since the user's dialect may be C89. */
const char *order_lanes_declare(const order *o, const char *space);
/* Starts a block, of whose lanes only the first `used` have been changed. */
const char *order_lanes_clear(const order *o, const team *t, const char *used);
/* The loop that gives `iteration` to each lane weft_l below weft_run. `step` may follow its own. */
const char *order_lanes_run(const order *o, const team *t, const char *step, const char *iteration);
/* Leaves the block's result in lane 0, for member 0. */
const char *order_lanes_combine(const order *o, const team *t, const char *used);

#endif
