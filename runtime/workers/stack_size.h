/* How large a stack each of the runtime's threads gets. */
#ifndef WEFT_WORKERS_STACK_SIZE_H
#define WEFT_WORKERS_STACK_SIZE_H

#include "runtime/base/compiler.h"

/* Address space only: pages are committed as they are reached. */
#define USUAL_STACK_BYTES ((size_t)32 << 20)

/* What stands for `ulimit -s unlimited` in each of so many threads, or 0 if the stack has a limit. */
size_t stack_size_for_unlimited(size_t threads);

#endif
