/* The context that a parent's children live in, from the first of them to the last. */
#ifndef WEFT_EXEC_FAMILY_H
#define WEFT_EXEC_FAMILY_H

#include "runtime/exec/engine.h"

/* `ancestor` is the nearest task above the children that has a record, and `root` counts only if there is
 * none. NULL if memory ran out. */
struct context *family_open(struct worker *worker, uint32_t depth, struct task *ancestor,
                            struct submitter *root);
/* The children's parent has a record. */
void family_link(struct context *children, struct task *parent);
/* No more children will come. Returns whether any are still live. */
bool family_end_submissions(struct context *children, struct worker *worker);
/* After that. If false, the last child to finish will finish the parent. */
bool family_detach(struct task *parent);
/* All children are done. It passes up what they left, or with no parent drops it. `worker` may be NULL. */
void family_close(struct context *context, struct worker *worker);
void family_free_spares(struct worker *worker);

#endif
