/* What the runtime answers to a policy's questions. */
#ifndef WEFT_DISPATCH_ADVICE_H
#define WEFT_DISPATCH_ADVICE_H

#include <weft/scheduler.h>

/* The workers' records and the topology are there. */
weft_machine advice_machine(void);

#endif
