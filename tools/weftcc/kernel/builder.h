/* What the parts of a kernel share while it is written. */
#ifndef WEFTCC_BUILDER_H
#define WEFTCC_BUILDER_H

#include "kernel/order.h"
#include "opencl/generator.h"

enum { REDUCTION_GROUP = 128 }; /* as in weft_grid_spread_ */

extern const team work_group;

typedef struct builder {
    program *program;
    task *task;
    const version *version;
    const list *loops;
    gen_unit *unit;
    gen_scope *scope;
    list *parameters;
    order order;
    GString *entry;        /* the statements that bind names, which the finishing kernel has too */
    GString *start, *exit; /* those before and after the user's */
    unsigned bounds;       /* how many have a name */
    list *scattered;       /* reduced sections that are updated in place, atomically */
} builder;

/* Reports the loops whose number of iterations is not settled when they start. */
void bounds_check(const builder *b);

/* Declares the parameters, and binds the user's names to them. */
void arguments_bind(builder *b);
/* Computed on entry, before the body can change what it is computed from. */
const char *quantity_print(builder *b, const quantity *q);
const char *section_buffer(const section *s);

/* Arranges for `s`, which is in `buffer`, to be reduced. Returns the private array that stands in for the
 * buffer, or NULL if the code is to use the buffer itself. */
const char *reduction_begin(builder *b, const section *s, const char *buffer);
/* After all the sections: adds what the ordered ones need. Returns the finishing kernel's statements. */
const char *reduction_order(builder *b);
/* Reports uses of scattered sections that cannot be made atomic. */
void reduction_check(builder *b);
/* The atomic form of an update to a scattered section, or NULL if `n` has nothing to do with one. */
const char *reduction_update(builder *b, const node *n);

#endif
