/* A depend clause's addresses, as accesses of one byte each. */
#ifndef WEFT_OPENMP_DEPEND_H
#define WEFT_OPENMP_DEPEND_H

#include "runtime/exec/submit_context.h"
#include "runtime/graph/request.h"

/* There is room for this many items in front of the accesses. */
enum { DEPENDENCES_SPARE_ITEMS = 3 };

/* On the stack. */
struct dependences {
    weft_item *items;
    bool has_inoutset;
    weft_item few[PLAIN_ITEMS];
};

/* Sets all of the request, for a CPU task with just those accesses. `depend` may be NULL. A detached task
 * also writes the address of its `event`, which is NULL for any other. */
void dependences_read(struct dependences *dependences, void **depend, const void *event,
                      struct request *request);
/* graph_consult, which cannot fail. */
void dependences_consult(const struct dependences *dependences, struct submit_context *here,
                         const struct request *request);

static inline void dependences_free(struct dependences *dependences)
{
    if (unlikely(dependences->items != dependences->few)) free(dependences->items);
}

#endif
