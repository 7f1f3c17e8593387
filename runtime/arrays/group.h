/* The ranks that arrays are spread over, and moving boxes of bytes within and between them. */
#ifndef WEFT_ARRAYS_GROUP_H
#define WEFT_ARRAYS_GROUP_H

#include <stdbool.h>
#include <weft/arrays.h>
#include <weft/deferred.h>
#include <weft/transport.h>

/* Valid once group_connect has succeeded. */
extern __attribute__((visibility("hidden"))) weft_transport group;

/* A random number that all ranks share, and that tells this job from any other. Valid likewise. */
extern __attribute__((visibility("hidden"))) uint64_t group_job;

/* The first call waits for all ranks. */
int group_connect(void);

/* These put the two calls below into the graph that is being recorded. */
void call_record_note(uint64_t word);
void call_record_end(void);

/* A call that all ranks must make alike first notes what tells it from others, then submits its messages, and
 * then ends. */
static inline void call_note(uint64_t word)
{
    if (group.ranks == 1) return;
    if (weft_recording()) {
        call_record_note(word);
        return;
    }
    uint64_t digest = (group.ledger->digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    group.ledger->digest = digest ^ digest >> 29;
}

static inline void call_end(void)
{
    if (group.ranks == 1) return;
    if (weft_recording()) {
        call_record_end();
        return;
    }
    __atomic_store_n(&group.ledger->calls, group.ledger->calls + 1, __ATOMIC_RELEASE);
    if (group.end_call) group.end_call();
}

/* Refuses the call of that name if the caller is recording a graph. */
int call_forbid_recording(const char *name);

enum call {
    CALL_EACH = 1,
    CALL_ALLREDUCE,
    CALL_CREATE,
    CALL_CHANGE,
    CALL_FORGET,
    CALL_GATHER,
    CALL_SCATTER,
    CALL_SAVE,
    CALL_RESTORE
};

/* Part of an array in memory. All but `element` is in elements. `data` is NULL if memory ran out, so that
 * tasks on it are refused, and the failure spreads as any other. */
struct box {
    char *data;
    size_t element, size[3], ld, plane;
};

static inline struct box box_part(struct box box, const size_t offset[3], const size_t size[3])
{
    if (box.data) box.data += (offset[0] + offset[1] * box.ld + offset[2] * box.plane) * box.element;
    for (int d = 0; d < 3; d++) box.size[d] = size[d];
    return box;
}

static inline struct box box_packed(void *data, size_t element, const size_t size[3])
{
    return (struct box){data, element, {size[0], size[1], size[2]}, size[0], size[0] * size[1]};
}

static inline size_t box_bytes(const struct box *box)
{
    return box->element * box->size[0] * box->size[1] * box->size[2];
}

static inline weft_item box_item(const struct box *box, int dimensions, enum weft_mode mode)
{
    return weft_box_(weft_item_(WEFT_ITEM_1D + dimensions - 1, mode, WEFT_TYPE_OTHER, box->element),
                     box->data, box->size[0], box->size[1], box->size[2], box->ld, box->plane);
}

void box_copy(const struct box *from, const struct box *to);

/* One copy, of which this rank makes its part. A box matters only on its own rank. */
struct move {
    struct box from, to;
    int from_rank, to_rank;
    bool may_use_device;
};

int move_submit(const struct move *move, const weft_item *site);

#endif
