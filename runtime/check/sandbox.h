/* Running a program's code so that it leaves no trace: in a copy of the process that has one thread, cannot
 * write shared memory, and makes no system call but for memory and clocks. The program sees no fork: its
 * handlers do not run, and it gets no SIGCHLD. */
#ifndef WEFT_CHECK_SANDBOX_H
#define WEFT_CHECK_SANDBOX_H

#include "runtime/base/compiler.h"

/* Zeroed memory that a sandbox can answer through. NULL if there is none. */
void *sandbox_share(size_t bytes);
void sandbox_unshare(void *shared, size_t bytes);

/* Returns when the copy has ended, one way or another. `main` may take no lock and must not call malloc, for
 * the threads that held those locks are gone. */
enum sandbox_end { SANDBOX_ENDED, SANDBOX_TIMED_OUT, SANDBOX_REFUSED };
enum sandbox_end sandbox_run(void (*main)(void *data), void *data, void *shared, size_t shared_bytes);

/* Inside one. Returns NULL, or a string constant that says what stopped the kernel. One that takes too long
 * ends the sandbox. */
const char *sandbox_call(void (*kernel)(void *const *arg), void *const *arg);
void sandbox_leave_if_inside(void);

#endif
