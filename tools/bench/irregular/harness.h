/* Between the harness and a runtime. */
#ifndef IRREGULAR_HARNESS_H
#define IRREGULAR_HARNESS_H

#include "irregular/program.h"

/* The exit status of a runner that cannot record the program. */
enum { CANNOT_RECORD = 77 };

/* ---- The runtime supplies these ---- */

/* Starts the workers, calls program_time once or more, and stops them. */
void runtime_run(const struct program *program, int workers);
void runtime_submit(struct kernel *kernel, const struct task *task);
void runtime_wait(void);
void runtime_threads(int count, void (*body)(int thread, int workers), int workers);

/* ---- The harness supplies these ---- */

/* The last call's time counts. Each gives the program the same cells. */
void program_time(void);
void task_perform(const struct kernel *kernel, const struct task *task);

#endif
