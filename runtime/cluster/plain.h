/* Keeping the program's own sends and receives behind the tasks that it has submitted before them. */
#ifndef WEFT_CLUSTER_PLAIN_H
#define WEFT_CLUSTER_PLAIN_H

#include <stdbool.h>

/* True if this library was loaded with the program, and comes before MPI's in the search for symbols. */
bool plain_calls_are_seen(void);

#endif
