/* What the runtime answers to a policy's questions. */
#ifndef WEFT_API_QUERIES_H
#define WEFT_API_QUERIES_H

#include <weft/scheduler.h>

/* The workers' records and the topology are there. */
weft_machine queries_machine(void);

#endif
