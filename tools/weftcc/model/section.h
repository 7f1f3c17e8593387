/* An operand of a data clause, with its types worked out: a box within `root`. */
#ifndef WEFTCC_SECTION_H
#define WEFTCC_SECTION_H

#include "model/place.h"
#include "syntax/clause.h"

/* A number that the submitter can compute, by `text`. A task gets it as a constant, from `node`, or in a
 * slot. */
typedef struct quantity {
    const char *text;
    const node *node;
    bool is_constant;
    long value;
    struct slot *slot;
} quantity;

typedef struct dimension {
    quantity *start, *length;
    quantity *stride; /* on the host, in scalars */
    bool is_index;
} dimension;

/* Dimensions before `first` are single indices, and those from `end` on are whole. The ones between are
 * the item's, so all of them but the last have a pitch that a device may change. */
typedef struct section {
    const operand *operand;
    enum mode mode;
    const node *base, *root; /* `root` is an array or a pointer, or with no dimensions the object itself */
    const char *address;     /* of the first scalar, for the submitter */
    CXType scalar;
    list *dimensions;
    unsigned first, end;
    place *place;
    bool is_overwritten; /* every version writes all of it and reads none */
    struct slot *slot;
} section;

/* Expressions are spelt as they must be inside `within`. Leaves out operands with errors. */
list *sections_resolve(const directive *d, const struct task *within);
/* Equal for two lists that name the same memory in the same modes. */
const char *sections_key(const list *sections);

dimension *section_dimension(const section *s, size_t index);
/* The task gets memory of its own in place of the program's. */
bool section_is_private(const section *s);
unsigned section_pitches(const section *s);
bool section_is_pitched_at(const section *s, size_t index);
/* Of one without gaps, in scalars, or -1. */
long section_constant_size(const section *s);
bool quantity_is(const quantity *q, long value);

#endif
