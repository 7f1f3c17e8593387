/* Whether children keep to what their parent declared, or to its own memory. Nothing tells a parent's memory
 * from anybody else's, except that no other task has it and that the parent waits before it returns.
 *
 * All are for the parent's body. False is a finding, and weft_error() has it. */
#ifndef WEFT_CHECK_CONTAINMENT_H
#define WEFT_CHECK_CONTAINMENT_H

#include "runtime/check/watch.h"

/* `outer` has the bytes of the parent and its siblings. */
bool containment_admit(const struct watch *child, struct shadow *outer);
/* The parent has waited for these bytes, or with NULL for all. */
void containment_settle(struct watch *parent, const struct shape *shape);
bool containment_end(struct watch *parent);

#endif
