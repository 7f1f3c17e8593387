/* A task's statement moves out of its function, so the types that are declared there must move out too. */
#ifndef WEFTCC_HOIST_H
#define WEFTCC_HOIST_H

#include "syntax/tree.h"

/* `preprocessed`, which the tree was made from, with types moved in front of the functions that hold tasks.
 * NULL if none can move. A type that names another local one moves in a later call. */
const char *types_hoist(tree *t, const list *directives, const char *preprocessed);

#endif
