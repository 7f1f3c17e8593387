/* Giving bytes up: as a task, or if the task is refused, by ways that need no memory. */
#include "runtime/api/release.h"

#include "runtime/api/graphs.h"
#include "runtime/api/submit.h"
#include "runtime/base/error.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/reduction.h"
#include "runtime/memory/coherence.h"
#include "runtime/wait/await.h"

/* How long a refused release waits behind a deferred task, before it is postponed. */
enum { PATIENCE_NS = 1000000, MOST_POSTPONED = 64 };

struct release {
    struct shape bytes;
    void (*fn)(void *);
    void *argument;
    struct reduction *abandoned; /* those that would have been combined into the bytes later */
    uint64_t number;             /* of one that is postponed, from 1 */
};

/* A deferred task may wait for what its submitter does later, so a refused release does not wait for one. It
 * is left here for the next weft_wait. Only if this is full does it wait all the same. */
static struct {
    pthread_mutex_t lock;
    struct release releases[MOST_POSTPONED];
    size_t count;
    _Atomic uint64_t last_number;
} postponed = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void call_release(void *const *arg)
{
    void (*fn)(void *) = weft_arg(arg, 1, void (*)(void *));
    if (fn) fn(arg[0]);
}

static void do_nothing(void *bytes)
{
    (void)bytes;
}

/* All earlier tasks in the context are done. */
static void carry_out(const struct release *release, struct context *context)
{
    reductions_free(release->abandoned);
    if (context_needs(context, ATTENTION_DEVICES)) coherence_discard(&release->bytes);
    if (watch_is_on) watch_discard(context->parent, &release->bytes);
    release->fn(release->argument);
}

static bool postpone(struct release *release)
{
    pthread_mutex_lock(&postponed.lock);
    bool has_room = postponed.count < MOST_POSTPONED;
    if (has_room) {
        release->number = ++postponed.last_number;
        postponed.releases[postponed.count++] = *release;
    }
    pthread_mutex_unlock(&postponed.lock);
    return has_room;
}

uint64_t releases_postponed(void)
{
    return postponed.last_number;
}

void releases_carry_out(uint64_t last_number)
{
    for (bool due = true; due;) {
        pthread_mutex_lock(&postponed.lock);
        struct release release = postponed.releases[0];
        due = postponed.count && release.number <= last_number;
        if (due) memmove(postponed.releases, postponed.releases + 1, --postponed.count * sizeof release);
        pthread_mutex_unlock(&postponed.lock);
        if (due) carry_out(&release, &top.context);
    }
}

void releases_abandon(void)
{
    pthread_mutex_init(&postponed.lock, NULL);
    postponed.count = 0;
}

static void release_after_all(struct submit_context here, struct release *release)
{
    submit_context_lock(&here);
    release->abandoned = reductions_abandon(here.context, &release->bytes);
    submit_context_unlock(&here);
    if (!await_all_unless_deferred(&here, PATIENCE_NS)) {
        if (postpone(release)) return;
        await_all(&here, NULL);
    }
    carry_out(release, here.context);
}

/* The tasks that run meanwhile may change weft_error(). */
NOINLINE void release_refused(const weft_item *access, void (*fn)(void *), void *argument)
{
    size_t bytes;
    if (item_check_access(access, &bytes)) return;
    bool lacks_hold = !current_frame && !runtime_is_held && !thread_is_the_runtimes;
    if (!bytes || (current_frame && !current_frame->children) || (lacks_hold && !runtime_hold_if_up())) {
        fn(argument);
        return;
    }
    WATCH_CALL;
    char *cause = strdup(weft_error());
    struct release release = {.bytes = item_shape(access), .fn = fn, .argument = argument};
    if (current_frame) {
        release_after_all(submit_context_in(current_frame), &release);
    } else if (current_caller) {
        release_after_all(submit_context_at_top(current_caller), &release);
    } else {
        pthread_mutex_lock(&top.spare_mutex);
        release_after_all(submit_context_at_top(&top.spare), &release);
        pthread_mutex_unlock(&top.spare_mutex);
    }
    if (lacks_hold) runtime_let_go();
    error_describe("%s", cause ? cause : OUT_OF_MEMORY);
    free(cause);
}

int weft_release_item(weft_item access, void (*fn)(void *), weft_item site)
{
    static weft_kernel release = {.name = "(release)", .cpu = call_release};
    if (unlikely(runtime_is_joining_caller())) {
        if (fn) fn((void *)access.as.box.p);
        return 0;
    }
    int status = record_forbid("weft_release");
    if (status) return status;
    access.tag.mode = WEFT_OUT;
    const weft_item items[] = {access, weft_value(fn), site};
    status = submit_recorded(&release, items, array_length(items), TASK_UNSKIPPABLE | TASK_DISCARDS);
    if (unlikely(status) && status != WEFT_EINVAL)
        release_refused(&access, fn ? fn : do_nothing, (void *)access.as.box.p);
    return status;
}
