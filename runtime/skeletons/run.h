/* One call of a skeleton.
 *
 * Pieces say which rank works on what, and nothing about tasks. A rank first brings in all that its pieces
 * need, and joins them into regions; only then does it cut those into tasks, as its own processors like. */
#ifndef WEFT_SKELETONS_RUN_H
#define WEFT_SKELETONS_RUN_H

#include "runtime/arrays/group.h"

#include <weft/skeletons.h>

/* An operand's memory. */
struct view {
    struct box box;
    bool is_copy; /* made for this call, and released at its end */
};

/* A box of the domain in which each operand has one pair of pitches. */
struct region {
    size_t origin[3], size[3];
    size_t number;      /* of its first piece */
    struct view *views; /* by operand; set for those that go piece by piece */
};

struct run {
    weft_pass_ *pass;
    const void *const *arguments;
    weft_item site;
    int status; /* the first refusal */

    weft_array *leader; /* gives the domain its shape; NULL for pairs alone */
    const char *leader_name;
    size_t size[3];
    int dimensions;
    bool is_everywhere; /* it writes a replicated array, so each rank does all the work */

    struct view wholes[WEFT_MOST_OPERANDS_];
    struct region *regions;
    size_t region_count;
};

static inline void run_note(struct run *run, int status)
{
    if (run->status == 0) run->status = status;
}

/* NULL if the operand is plain memory. */
static inline weft_array *run_array(const struct run *run, size_t operand)
{
    int form = run->pass->operands[operand].form;
    if (form == WEFT_TOTAL_ || form == WEFT_VALUE_ || form == WEFT_RESULT_) return NULL;
    const void *argument = run->arguments[operand];
    return run->pass->operands[operand].is_shifted ? ((const weft_shift_ *)argument)->array
                                                   : (weft_array *)argument;
}

static inline size_t size_volume(const size_t size[3])
{
    return size[0] * size[1] * size[2];
}

static inline bool box_is_contiguous(const struct box *box)
{
    const size_t *size = box->size;
    return (size[1] == 1 || box->ld == size[0]) && (size[2] == 1 || box->plane == size[0] * size[1]);
}

static inline weft_item run_access(const void *data, size_t element, size_t count, enum weft_mode mode)
{
    return weft_box_(weft_item_(WEFT_ITEM_1D, mode, WEFT_TYPE_OTHER, element), data, count, 1, 1, 0, 0);
}

static inline weft_item run_value(const struct run *run, size_t operand)
{
    const weft_operand_ *about = &run->pass->operands[operand];
    return weft_value_(run->arguments[operand], about->size, about->alignment, WEFT_TYPE_OTHER);
}

/* Returns false. */
bool run_refuse(struct run *run, int status, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Aligned for any type of `element` bytes, and never empty. NULL after a refusal; tasks on that are refused
 * in turn, which tells the other ranks. */
void *run_allocate(struct run *run, size_t element, size_t bytes);
/* Frees it after the tasks that use it. It takes NULL too. */
void run_release(char *memory, size_t bytes);
bool run_writes(const struct run *run, const weft_array *array);

/* Finds the domain. All ranks come to the same verdict. */
bool run_check(struct run *run);
/* After a refusal that every rank has made. */
void run_poison_outputs(const struct run *run);

/* False if memory ran out, in a process that is alone. */
bool regions_find(struct run *run);
void regions_release(struct run *run);

#endif
