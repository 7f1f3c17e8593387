/* Parallel regions in a trace.
 *
 * A **part** is what one thread does from the start of a region or a barrier to the next barrier. The trace
 * shows a program that submits a task for each part, waits for them and their children, and does so again.
 * That program has a stream of its own, which the first thread to leave each barrier writes. */
#ifndef WEFT_OPENMP_TRACING_H
#define WEFT_OPENMP_TRACING_H

#include "runtime/openmp/libgomp.h"

/* For the thread that has the place, before its region starts and after it has ended. */
void tracing_begin_region(outlined *fn);
void tracing_end_region(void);

/* For each thread of that region, if it is served. */
void tracing_begin_first_part(void);
/* Returns whether the thread was in one. It then counts as idle, except while it runs tasks. */
bool tracing_end_part(void);
/* After a barrier that has ended a part, and that all threads have reached. */
void tracing_begin_next_part(const void *return_address);
/* Begins a wait inside the thread's part, if it is in one. TRACE(resume) ends that. */
bool tracing_pause_part(void);

#endif
