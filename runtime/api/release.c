/* Giving bytes up: as a task, or inside the call if the task is refused. */
#include "runtime/api/submit.h"
#include "runtime/base/error.h"
#include "runtime/dispatch/await.h"
#include "runtime/dispatch/residence.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/reduction.h"

/* Past this, a leak is taken to be the lesser evil than a hang. */
#define PATIENCE_NS INT64_C(10000000000)

static void call_release(void *const *arg)
{
    void (*fn)(void *) = weft_arg(arg, 1, void (*)(void *));
    if (fn) fn(arg[0]);
}

/* Their copies would be combined into the bytes later. */
static bool drop_reductions(struct station *station, const struct shape *shape)
{
    struct context *context = station->context;
    station_lock(station);
    context_compact(context);
    bool open = index_search(&context->reductions, shape) > 0, idle = context_unreaped(context) == 0;
    if (open && idle) {
        failure_break(context);
        reductions_discard(context);
    }
    station_unlock(station);
    return !open || idle;
}

/* Needs no memory. Returns whether the runtime is done with the bytes. */
static bool vacate(struct station station, const struct shape *shape)
{
    if (!await_all_unless_deferred(&station, PATIENCE_NS) || !drop_reductions(&station, shape)) return false;
    if (context_needs(station.context, ATTENTION_DEVICES)) residence_discard(shape);
    if (watch_is_on) watch_discard(station.context->parent, shape);
    return true;
}

static bool vacate_from_here(const struct shape *shape)
{
    if (current_frame) return !current_frame->children || vacate(station_in(current_frame), shape);
    if (!load_acquire(&runtime_is_up)) return true;
    if (current_caller) return vacate(station_at_top(current_caller), shape);
    pthread_mutex_lock(&top.spare_mutex);
    bool vacated = vacate(station_at_top(&top.spare), shape);
    pthread_mutex_unlock(&top.spare_mutex);
    return vacated;
}

/* The tasks that run meanwhile may change weft_error(). */
static NOINLINE void release_at_once(const weft_item *access, void (*fn)(void *))
{
    size_t bytes;
    if (item_check_access(access, &bytes)) return;
    bool vacated = true;
    if (bytes) {
        WATCH_CALL;
        char *cause = strdup(weft_error());
        struct shape shape = item_shape(access);
        vacated = vacate_from_here(&shape);
        error_describe("%s", cause ? cause : OUT_OF_MEMORY);
        free(cause);
    }
    if (vacated) fn((void *)access->as.box.p);
}

int weft_release_item(weft_item access, void (*fn)(void *), weft_item site)
{
    static weft_kernel release = {.name = "(release)", .cpu = call_release};
    access.tag.mode = WEFT_OUT;
    const weft_item items[] = {access, weft_value(fn), site};
    int status = submit_recorded(&release, items, array_length(items), TASK_UNSKIPPABLE | TASK_DISCARDS);
    if (unlikely(status) && status != WEFT_EINVAL && fn) release_at_once(&access, fn);
    return status;
}
