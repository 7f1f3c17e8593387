/* Keeping the program's own sends and receives behind the tasks that it has submitted before them. */
#ifndef WEFT_CLUSTER_PLAIN_H
#define WEFT_CLUSTER_PLAIN_H

#include <stdbool.h>

/* False if MPI's library comes before this one in the search for symbols. */
bool plain_calls_are_seen(void);

#endif
