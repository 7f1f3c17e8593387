/* A task's accesses, values and workspaces, and the words for a place in or near one. */
#ifndef WEFT_CHECK_OPERAND_H
#define WEFT_CHECK_OPERAND_H

#include "runtime/graph/items.h"

struct operand {
    weft_item item;     /* of a value, only the tag and size still hold */
    struct shape shape; /* of an access that is not empty; otherwise `run` is 0 */
    uint32_t arg;
};

static inline bool operand_has_bytes(const struct operand *operand)
{
    return operand->shape.run != 0;
}

/* Whether the task is given the bytes themselves. */
static inline bool operand_is_direct(const struct operand *operand)
{
    return operand_has_bytes(operand) && !operand->item.tag.after && operand->item.tag.mode != WEFT_REDUCE;
}

static inline bool operand_writes(const struct operand *operand)
{
    return operand_has_bytes(operand) && operand->item.tag.mode != WEFT_IN;
}

static inline bool operand_is_workspace(const struct operand *operand)
{
    return operand->item.tag.kind == WEFT_ITEM_SCRATCH || operand->item.tag.kind == WEFT_ITEM_LOCAL;
}

/* Whether every byte of an element means something. The others may hold padding. */
static inline bool operand_is_scalar(const struct operand *operand)
{
    return item_is_access(&operand->item) && operand->item.tag.type != WEFT_TYPE_OTHER &&
           operand->item.size <= sizeof(uint64_t);
}

/* As the task sees it, so a workspace starts at 0. */
struct shape operand_box(const struct operand *operand);

/* Returned by value, because a rehearsal cannot allocate. */
struct phrase {
    char text[192];
};

/* "argument 2 (weft_in of 100 elements)" */
struct phrase operand_name(const struct operand *operand);
/* "element 100 of argument 2 (...)", for the byte `offset` from the first. */
struct phrase operand_place(const struct operand *operand, ptrdiff_t offset);
/* 0 if that byte is inside. A row or plane away counts like a byte. */
size_t operand_distance(const struct operand *operand, ptrdiff_t offset);

/* Declares `at`, the address of each run of the shape in turn. */
#define FOR_EACH_RUN(at, shape)                                                                      \
    for (uintptr_t run_ = 0, at; run_ < (shape)->rows * (shape)->planes &&                           \
                                 ((at) = (shape)->base + run_ % (shape)->rows * (shape)->row_pitch + \
                                         run_ / (shape)->rows * (shape)->plane_pitch,                \
                                 true);                                                              \
         run_++)

/* The index of the first byte that differs, or `count`. */
size_t bytes_mismatch(const void *a, const void *b, size_t count);

#endif
