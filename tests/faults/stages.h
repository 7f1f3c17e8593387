/* The programs of the sweep. Like careless users, they look only at what their waits return. */
#ifndef FAULTS_STAGES_H
#define FAULTS_STAGES_H

#include <stdbool.h>
#include <stddef.h>

/* Each returns the status of the first wait that failed, with weft_error() set, and may leave tasks behind.
 * A wait that succeeds with a wrong answer ends the process. */
int stages_run_on_cpu(void);
int stages_run_on_devices(void);
int stages_run_on_arrays(void);
int stages_run_on_graphs(void);

/* Ends a recording, runs its graph, and frees it at once. Fails only if there is no graph. */
int recording_run(size_t times);

void require(bool holds, const char *what);
/* Unless the status is 0, a fault has been injected, and weft_error() names it. */
void require_clear(int status);

#endif
