#include "runtime/check/watch.h"

#include "runtime/base/clock.h"
#include "runtime/check/checker.h"
#include "runtime/check/containment.h"
#include "runtime/check/ordering.h"
#include "runtime/check/sandbox.h"
#include "runtime/check/stall.h"
#include "runtime/graph/insert.h"
#include <weft/deferred.h>

static task_watcher watch_attach;

struct live_tasks live_tasks;
bool watch_is_on, watch_intercepts;

__attribute__((constructor(102))) static void watch_load(void)
{
    watch_intercepts = sanitizer_is_present;
}

int watch_setup(struct settings *settings)
{
    if (time_base) settings->check = CHECK_OFF;
    bool stalls = !time_base && (settings->stall_ns || settings->stall_signal);
    /* The host's copy is the one that is checked, and a device's task then has a start and an end of its own.
     */
    if (settings->check || sanitizer_is_present) settings->resilient = true;
    watch_is_on = settings->check || stalls || sanitizer_is_present;
    graph_watcher = watch_is_on ? watch_attach : NULL;
    live_tasks = (struct live_tasks){.lock = PTHREAD_MUTEX_INITIALIZER};
    checker_setup(settings);
    ordering_setup();
    int status = stall_start(stalls ? settings->stall_ns : 0, stalls ? settings->stall_signal : 0);
    if (status) checker_stop();
    return status;
}

void watch_stop(void)
{
    stall_stop();
    ordering_stop();
    checker_stop();
}

int watch_intercept(void)
{
    sandbox_leave_if_inside();
    return (int)sanitizer_shield(SHIELD_ALL);
}

static struct operand operand_of(const weft_item *item, uint32_t arg)
{
    struct operand operand = {.item = *item, .arg = arg};
    if (item_is_access(item) && !item_is_empty(item)) operand.shape = item_shape(item);
    return operand;
}

static void list_operands(struct watch *watch, const struct request *request)
{
    uint32_t arg = 0;
    for (const weft_item *item = request->items; item != request->items + request->count; item++) {
        struct operand operand = operand_of(item, arg);
        bool access = item_is_access(item);
        if (!access && item->tag.kind != WEFT_ITEM_VALUE && !operand_is_workspace(&operand)) continue;
        watch->operands[watch->count++] = operand;
        watch->shares |= access && item->tag.mode == WEFT_REDUCE;
        arg += access ? (uint32_t)item_access_places(item) : 1;
    }
}

static struct watch *watch_of(const struct task *task)
{
    return task ? task->watch : NULL;
}

static void watch_free(struct watch *watch)
{
    free(watch->values);
    free(watch);
}

static void roll_append(struct watch *watch)
{
    pthread_mutex_lock(&live_tasks.lock);
    watch->number = ++live_tasks.submitted;
    watch->since = clock_system_ns();
    if (!live_tasks.newest) live_tasks.changed_at = watch->since;
    watch->older = live_tasks.newest;
    *(live_tasks.newest ? &live_tasks.newest->newer : &live_tasks.oldest) = watch;
    live_tasks.newest = watch;
    pthread_mutex_unlock(&live_tasks.lock);
}

static void roll_remove(struct watch *watch)
{
    pthread_mutex_lock(&live_tasks.lock);
    live_tasks.finished++;
    live_tasks.changed_at = clock_system_ns();
    *(watch->older ? &watch->older->newer : &live_tasks.oldest) = watch->newer;
    *(watch->newer ? &watch->newer->older : &live_tasks.newest) = watch->older;
    pthread_mutex_unlock(&live_tasks.lock);
}

static void roll_note(struct watch *watch, enum watch_state state, int processor)
{
    pthread_mutex_lock(&live_tasks.lock);
    watch->state = state;
    watch->processor = processor;
    live_tasks.changed_at = watch->since = clock_system_ns();
    pthread_mutex_unlock(&live_tasks.lock);
}

static bool watch_attach(struct task *task, struct context *context, const struct request *request)
{
    struct watch *watch = calloc(1, sizeof *watch + request->count * sizeof(struct operand));
    if (!watch) return false;
    watch->task = task;
    watch->parent = watch_of(context->parent);
    watch->shares = watch->parent && watch->parent->shares;
    watch->is_deferred = request->deferred != NULL;
    list_operands(watch, request);
    if (sanitizer_is_present && !ordering_attach(watch)) {
        watch_free(watch);
        return false;
    }
    if (request->deferred && request->deferred->describe)
        request->deferred->describe(request->deferred, watch->label, sizeof watch->label);
    task->watch = watch;
    task->flags |= TASK_WATCHED;
    if (checker_is_on) checker_attach(watch);
    roll_append(watch);
    return true;
}

void watch_reach_device(struct task *task)
{
    if (task->watch->places) __atomic_store_n(&task->job.places, task->watch->places, __ATOMIC_RELAXED);
    task->watch->places = 0;
}

void watch_start(struct task *task, enum watch_state state, int processor)
{
    struct watch *watch = task->watch;
    if (checker_is_on) checker_start(watch);
    roll_note(watch, state, processor);
    if (sanitizer_is_present && state != WATCH_ON_WORKER) ordering_begin(watch);
}

void watch_run(struct task *task, int worker, void (*call)(void *data), void *data)
{
    struct watch *watch = task->watch;
    watch_start(task, WATCH_ON_WORKER, worker);
    if (checker_is_on) checker_rehearse(watch);
    if ((task->flags & (TASK_FAILED | TASK_UNSKIPPABLE)) == TASK_FAILED) return;
    if (sanitizer_is_present) {
        ordering_run(watch, call, data);
    } else {
        call(data);
    }
    if (checker_is_on) checker_return(watch);
    if (task->flags & TASK_HAS_CHILDREN) roll_note(watch, WATCH_RETURNED, worker);
}

void watch_finish(struct task *task)
{
    struct watch *watch = task->watch;
    if (checker_is_on) checker_finish(watch);
    if (sanitizer_is_present) ordering_finish(watch);
    roll_remove(watch);
    watch_free(watch);
}

void watch_drain(struct task *parent)
{
    if (sanitizer_is_present) ordering_await_all(watch_of(parent));
}

void watch_discard(struct task *parent, const struct shape *shape)
{
    watch_drain(parent);
    if (!checker_is_on) return;
    if (parent) containment_settle(parent->watch, shape);
    checker_discard(watch_of(parent), shape);
}

int watch_hand_back(struct task *parent)
{
    watch_drain(parent);
    return checker_is_on ? checker_hand_back(watch_of(parent)) : 0;
}

int watch_hand_back_accesses(struct task *parent, const weft_item *accesses, size_t count)
{
    int status = 0;
    for (size_t i = 0; i < count; i++) {
        struct operand access = operand_of(&accesses[i], 0);
        if (!operand_has_bytes(&access)) continue;
        if (sanitizer_is_present) ordering_await(&access);
        if (checker_is_on && checker_hand_back_access(watch_of(parent), &access)) status = WEFT_ECHECK;
    }
    return status;
}
