#include "runtime/exec/top.h"

#include "runtime/base/error.h"
#include "runtime/base/spin.h"
#include "runtime/memory/directory.h"
#include <string.h>

/* Taking the guard from its owner costs about as much as a few hundred lockings. */
enum { STREAK_TO_OWN = 1024 };

struct top top;
THREAD_LOCAL struct caller *current_caller;

static pthread_key_t exit_key;

/* Under the mutex. */
static void take_from_owner(void)
{
    struct caller *owner = load_relaxed(&top.owner);
    if (!owner) return;
    store_relaxed(&top.owner, NULL);
    fence_all_threads();
    for (struct spin spin = {0}; load_acquire(&owner->inside);) spin_pause(&spin);
}

void guard_lock(struct caller *caller)
{
    store_release(&caller->inside, false);
    pthread_mutex_lock(&top.mutex);
    caller->locked = true;
    take_from_owner();
    top.streak = !top.last_locker ? STREAK_TO_OWN : top.last_locker == caller ? top.streak + 1 : 0;
    top.last_locker = caller;
    if (top.streak >= STREAK_TO_OWN && load_relaxed(&fence_has_membarrier)) store_relaxed(&top.owner, caller);
}

static void caller_detach(void *data)
{
    struct caller *caller = data;
    guard_enter(caller);
    if (caller->submitter.recording) engine.up.abandon_recording(&caller->submitter);
    caller->submitter.gone = true;
    guard_leave(caller);
    current_caller = NULL;
}

int top_setup(void)
{
    static bool have_key;
    int error = have_key ? pthread_setspecific(exit_key, NULL) : pthread_key_create(&exit_key, caller_detach);
    if (error) return error_set(WEFT_ESYSTEM, "could not create a thread key: %s", strerror(error));
    have_key = true;
    top = (struct top){.mutex = PTHREAD_MUTEX_INITIALIZER, .spare_mutex = PTHREAD_MUTEX_INITIALIZER};
    submitter_init(&top.departed, &top.context);
    submitter_init(&top.spare.submitter, &top.context);
    context_init(&top.context);
    current_caller = NULL;
    return 0;
}

void top_count_departed(bool gather)
{
    top.departed.load = 0;
    for (struct caller *caller = top.callers; caller; caller = caller->next) {
        if (gather) caller->submitter.departed = caller->submitter.gone;
        if (caller->submitter.departed) top.departed.load += caller->submitter.load;
    }
}

/* Under the directory's lock, because a lost device files failures for threads that are gone. The new thread
 * takes over what the old one left on devices. */
static struct caller *find_unused(void)
{
    for (struct caller *caller = top.callers; caller; caller = caller->next) {
        /* A thread that is gone may still be on its way out of the mutex, but is done with its record. */
        if (!caller->submitter.gone || caller->submitter.load || caller->submitter.failure_lists) continue;
        for (struct scope *scope = caller->submitter.scope; scope->outer; scope = scope->outer)
            directory_bequeath(scope, &caller->submitter.outermost);
        submitter_clear(&caller->submitter);
        submitter_init(&caller->submitter, &top.context);
        return caller;
    }
    return NULL;
}

static struct caller *create_caller(void)
{
    struct caller *caller = aligned_alloc(_Alignof(struct caller), sizeof *caller);
    if (!caller) return NULL;
    *caller = (struct caller){.next = top.callers};
    submitter_init(&caller->submitter, &top.context);
    return top.callers = caller;
}

struct caller *caller_attach(void)
{
    pthread_mutex_lock(&top.mutex);
    take_from_owner();
    directory_lock();
    struct caller *caller = find_unused();
    directory_unlock();
    if (!caller) caller = create_caller();
    if (caller && pthread_setspecific(exit_key, caller) != 0) {
        caller->submitter.gone = true;
        caller = NULL;
    }
    if (caller) caller->submitter.is_new = true;
    pthread_mutex_unlock(&top.mutex);
    return current_caller = caller;
}
