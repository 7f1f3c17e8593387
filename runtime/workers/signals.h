/* Which signals the runtime's threads take.
 *
 * A thread or process inherits the mask of the thread that starts it, so the program's code has to run under
 * the program's mask. At other times the runtime's threads block every signal but faults, so that a program
 * which blocks one later can still wait for it. Reading or setting a mask takes a system call, so in a quick
 * stream of tasks the mask stays as it is. */
#ifndef WEFT_WORKERS_SIGNALS_H
#define WEFT_WORKERS_SIGNALS_H

#include "runtime/base/compiler.h"
#include <signal.h>

/* A mask as one word. It always has SIGKILL's bit, so it is never 0. */
extern INTERNAL _Atomic uint64_t signals_program_mask;
/* 0 on the program's own threads, whose masks are left alone. */
extern INTERNAL THREAD_LOCAL uint64_t signals_thread_mask;
extern INTERNAL THREAD_LOCAL int signals_until_note;
extern INTERNAL atomic_bool signals_note_is_old;

/* Blocks all but faults in the calling thread, which must restore `before`. */
void signals_hold(sigset_t *before);

/* ---- On the program's threads; elsewhere these do nothing ---- */

/* As the runtime starts. In a forked child, the caller may have been a worker. */
void signals_setup(void);
/* Takes the caller's mask as the program's, unless that has been done too often of late. */
void signals_note(void);

/* The same, before a task is queued. Short ones cannot afford a look at the clock each. */
ALWAYS_INLINE void signals_note_task(bool is_short)
{
    if (!is_short || unlikely(--signals_until_note <= 0 || load_relaxed(&signals_note_is_old)))
        signals_note();
}

/* ---- On the runtime's threads ---- */

/* The first call marks the thread as the runtime's. */
void signals_block(void);
/* The same, for a worker that is about to sleep. The program may block a signal before its next task. */
void signals_sleep(void);
/* The thread is out of work, perhaps only for a moment. It blocks, unless it has too often of late. */
void signals_rest(void);
void signals_apply(uint64_t mask);

/* Call before the program's code. */
ALWAYS_INLINE void signals_admit(void)
{
    if (signals_thread_mask && unlikely(signals_thread_mask != load_relaxed(&signals_program_mask)))
        signals_apply(load_relaxed(&signals_program_mask));
}

#endif
