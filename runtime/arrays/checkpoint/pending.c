#include "pending.h"

#include "store.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <unwind.h>

static struct pending *newest;
static bool is_registered;
static _Atomic pid_t saver; /* the process that added the newest */

static _Unwind_Reason_Code note_signal_frame(struct _Unwind_Context *frame, void *found)
{
    int was_interrupted = 0;
    _Unwind_GetIPInfo(frame, &was_interrupted);
    *(bool *)found |= was_interrupted;
    return _URC_NO_REASON;
}

/* The code that the signal interrupted may hold any lock that a save needs. */
static bool is_in_signal_handler(void)
{
    bool found = false;
    _Unwind_Backtrace(note_signal_frame, &found);
    return found;
}

/* Only the saves and what they need are waited for: later tasks may need memory or ranks that are gone. */
static void pending_await(void)
{
    is_registered = false; /* a later exit handler may save again */
    if (saver == getpid() && is_in_signal_handler()) {
        if (__atomic_load_n(&newest, __ATOMIC_RELAXED))
            fputs("weft: exit was called from a signal handler, so a checkpoint is left unfinished\n",
                  stderr);
        return;
    }
    while (saver == getpid()) {
        store_lock();
        struct pending *save = newest && newest->process == saver ? newest : NULL;
        if (save) newest = save->next;
        store_unlock();
        if (!save) return;
        weft_wait_on(weft_after(weft_inout(save, 1)));
    }
}

/* The handler is registered after MPI's, and so runs before it. */
void pending_add(struct pending *self)
{
    if (!is_registered) is_registered = atexit(pending_await) == 0;
    store_lock();
    *self = (struct pending){newest, getpid()};
    saver = self->process;
    newest = self;
    store_unlock();
}

void pending_remove(struct pending *self)
{
    store_lock();
    struct pending **link = &newest;
    while (*link && *link != self) link = &(*link)->next;
    if (*link) *link = self->next;
    store_unlock();
}
