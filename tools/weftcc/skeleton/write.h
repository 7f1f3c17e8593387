#ifndef WEFTCC_SKELETON_WRITE_H
#define WEFTCC_SKELETON_WRITE_H

#include "host/host.h"

/* Turns each skeleton into a call of the runtime, and defines its weft_pass_. The source gets the errors. */
void passes_write(host *h, const list *passes);

#endif
