/* A thread that writes the stall report to stderr: when a signal comes, and once whenever tasks are live but
 * none has started or finished for a time. */
#ifndef WEFT_CHECK_STALL_H
#define WEFT_CHECK_STALL_H

#include "runtime/base/compiler.h"
#include <stdio.h>

/* Either may be 0, and if both are, nothing starts. Also for a forked child. */
int stall_start(int64_t after_ns, int signal);
void stall_stop(void);

/* In census.c, under the lock of `live_tasks`: what runs, what is outstanding, and what waits for which task
 * and bytes. */
void census_write(FILE *out, uint64_t now_ns);

#endif
