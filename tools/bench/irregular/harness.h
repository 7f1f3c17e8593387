/* Between the harness and a runtime. */
#ifndef IRREGULAR_HARNESS_H
#define IRREGULAR_HARNESS_H

#include "irregular/program.h"

/* ---- The runtime supplies these ---- */

/* Starts the workers, calls program_time, and stops them. */
void runtime_run(const struct program *program, int workers);
void runtime_submit(struct kernel *kernel, const struct task *task);
void runtime_wait(void);
void runtime_threads(int count, void (*body)(int thread, int workers), int workers);

/* ---- The harness supplies these ---- */

void program_time(void);
void task_perform(const struct kernel *kernel, const struct task *task);

#endif
