/* The text as Clang gets it, with every offset kept. */
#ifndef WEFTCC_MASK_H
#define WEFTCC_MASK_H

#include "text/source.h"

/* Empties the functions that have nothing to do with the directives, which saves most of Clang's time, and
 * spares it the real compiler's built-ins. A function stays if it has a pragma or a skeleton, is or mentions
 * a task, or is mentioned by one that stays. GCC's atomic built-ins take other types than Clang's, and become
 * plain calls.
 */
const char *source_mask(const source *s, const list *directives, bool from_gcc);

#endif
