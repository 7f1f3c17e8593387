/* The calls that hand bytes back to the program. */
#include "runtime/api/wait.h"

#include "runtime/api/lifecycle.h"
#include "runtime/api/promptness.h"
#include "runtime/api/release.h"
#include "runtime/base/error.h"
#include "runtime/dispatch/await.h"
#include "runtime/dispatch/residence.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
#include "runtime/graph/reduction.h"
#include "runtime/memory/directory.h"

/* Most parents' children have all run inside their submissions, and left nothing to wait for. */
static inline bool has_no_children(const struct frame *frame)
{
    return frame && !frame->children && !frame->broken && frame->worker;
}

static inline int pass(enum trace_call call)
{
    TRACE(pass, call);
    return 0;
}

static int open_for_wait(struct station *station, const struct request *accesses)
{
    int status = station_open(station);
    if (unlikely(status)) {
        error_log("%s", weft_error());
    } else if (station->caller) {
        promptness_note_wait(&station->caller->promptness, accesses);
        runtime_collect_owed(station);
    }
    return status;
}

static void finish_tasks(struct station *station, const struct scope *scope)
{
    struct context *context = station->context;
    station_lock(station);
    bool idle = context_is_idle(context), closed = idle || graph_close_reductions(context, scope);
    struct reduction *abandoned = closed ? NULL : reductions_abandon(context, NULL);
    station_unlock(station);
    if (idle) return;
    await_all(station, closed ? scope : NULL);
    reductions_free(abandoned);
}

/* A task's own failure explains more than the loss that came with it. */
static int report(struct station *station, const struct scope *scope, uint64_t settle_from, int status)
{
    if (likely(!context_needs(station->context, ATTENTION_FAILURES))) return status;
    station_lock(station);
    context_compact(station->context);
    int failure = failure_report(station->submitter, scope, settle_from);
    station_unlock(station);
    return failure ? failure : status;
}

/* Lets devices start on the downloads as their tasks finish. */
static void announce_ending(struct scope *innermost, const struct scope *end, bool ending)
{
    for (struct scope *scope = innermost; scope != end; scope = scope->outer)
        store_release(&scope->ending, ending);
}

/* Once nothing is live or on a device, CPU tasks can take the fast path again. */
static void forget_devices(struct station *station)
{
    station_lock(station);
    directory_lock();
    if (context_is_idle(station->context) && directory_is_empty())
        atomic_fetch_and(&station->context->attention, ~(unsigned)ATTENTION_DEVICES);
    directory_unlock();
    station_unlock(station);
}

/* A finding of the checks fails the next wait, which may be this one. */
static int post_finding(struct station *station, int status)
{
    if (status == 0) return 0;
    struct failure *failure = failure_create(status);
    station_lock(station);
    failure_post(station->submitter, failure);
    station_unlock(station);
    return status;
}

/* `scope` is the one that ends, or NULL for all. */
static int hand_back(struct station *station, struct scope *scope, uint64_t settle_from)
{
    struct scope *innermost = station->submitter->scope, *end = scope ? scope->outer : NULL;
    TRACE(wait, scope ? TRACE_CALL_SCOPE_END : TRACE_CALL_WAIT);
    uint64_t postponed = station->caller && !scope ? releases_postponed() : 0;
    announce_ending(innermost, end, true);
    finish_tasks(station, scope);
    announce_ending(innermost, end, false);
    if (unlikely(postponed)) releases_carry_out(postponed);
    int status = 0;
    if (unlikely(context_needs(station->context, ATTENTION_DEVICES))) {
        bool intact = residence_hand_back_scopes(innermost, end);
        /* A broken scope may not list all its bytes. */
        if ((station->caller && !scope) || failure_has_broken(station->submitter)) residence_hand_back_all();
        if (unlikely(!intact)) {
            station_lock(station);
            status = residence_report_scopes(innermost, end);
            station_unlock(station);
        }
        if (station->caller) forget_devices(station);
    }
    if (unlikely(watch_is_on)) post_finding(station, watch_hand_back(station->context->parent));
    TRACE(resume);
    if (station->caller) failure_rearm_log();
    station_test_cancel(station);
    return report(station, scope, settle_from, status);
}

NOINLINE int wait_for_all(uint64_t settle_from)
{
    WATCH_CALL;
    struct station station;
    int status = open_for_wait(&station, NULL);
    return status ? status : hand_back(&station, NULL, settle_from);
}

int weft_wait(void)
{
    return has_no_children(current_frame) ? pass(TRACE_CALL_WAIT) : wait_for_all(SETTLE_ALL);
}

int weft_drain(void)
{
    WATCH_CALL;
    struct station station;
    if (has_no_children(current_frame)) return pass(TRACE_CALL_DRAIN);
    int status = open_for_wait(&station, NULL);
    if (status) return status;
    TRACE(wait, TRACE_CALL_DRAIN);
    finish_tasks(&station, NULL);
    if (unlikely(watch_is_on)) watch_drain(station.context->parent);
    TRACE(resume);
    station_test_cancel(&station);
    return report(&station, NULL, SETTLE_NONE, 0);
}

int weft_scope_begin(void)
{
    WATCH_CALL;
    struct station station;
    int status = station_open(&station);
    if (status) return runtime_owe_failure(status);
    struct scope *scope = calloc(1, sizeof *scope);
    station_lock(&station);
    if (scope) {
        scope->outer = station.submitter->scope;
        scope->submitter = station.submitter;
        station.submitter->scope = scope;
    } else {
        station.submitter->scope->unopened++;
    }
    station_unlock(&station);
    return pass(TRACE_CALL_SCOPE_BEGIN);
}

int weft_scope_end(void)
{
    WATCH_CALL;
    struct station station;
    int status = open_for_wait(&station, NULL);
    if (status) return status;
    struct scope *scope = station.submitter->scope;
    if (unlikely(scope->unopened)) {
        /* Its tasks went into this one. Waiting for more than was asked is safe, but their failures stay. */
        scope->unopened--;
        finish_tasks(&station, NULL);
        if (context_needs(station.context, ATTENTION_DEVICES)) residence_hand_back_all();
        if (watch_is_on) post_finding(&station, watch_hand_back(station.context->parent));
        return report(&station, NULL, SETTLE_NONE, 0);
    }
    if (!scope->outer) return error_set(WEFT_EINVAL, "weft_scope_end has no matching weft_scope_begin");
    status = hand_back(&station, scope, SETTLE_ALL);
    station_lock(&station);
    station.submitter->scope = scope->outer;
    station_unlock(&station);
    map_free(&scope->footprint);
    free(scope);
    return status;
}

static int check_accesses(struct request *request)
{
    int status = request_scan(request);
    for (size_t i = 0; i < request->count && status == 0; i++) {
        const weft_item *item = &request->items[i];
        if (!item_is_access(item) || item->tag.mode == WEFT_REDUCE)
            status = error_set(WEFT_EINVAL, "item %zu is not an in, out or inout access", i + 1);
    }
    return status ? error_set(status, "weft_wait_on was refused: %s", weft_error()) : 0;
}

static int await_accesses(struct station *station, const struct request *request)
{
    struct context *context = station->context;
    station_lock(station);
    bool ok = graph_consult(context, station->submitter, request);
    if (ok && context->predecessors.count && (ok = context_join(context, station->submitter, 0))) {
        await_task(station, context->predecessors.at[0]);
        return 0;
    }
    station_unlock(station);
    return ok ? 0 : error_no_memory();
}

/* Only those whose mode is weft_out, or only the others. */
static int hand_back_accesses(const struct request *request, bool outputs, bool keeping)
{
    int status = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (const weft_item *item = request->items; item != request->items + request->count && status == 0;
             item++) {
            if (item_is_empty(item) || item->tag.after || (item->tag.mode == WEFT_OUT) != outputs) continue;
            enum weft_mode mode = outputs && keeping ? WEFT_INOUT : item->tag.mode;
            struct shape shape = item_shape(item);
            if (pass == 0 && mode != WEFT_OUT) residence_prefetch(&shape);
            if (pass == 1) status = residence_hand_back(&shape, mode);
        }
    }
    return status;
}

static int report_reaching(struct station *station, const struct request *request)
{
    int status = 0;
    station_lock(station);
    for (const weft_item *item = request->items; item != request->items + request->count && status == 0;
         item++) {
        if (item_is_empty(item)) continue;
        struct shape shape = item_shape(item);
        status = failure_reaching(station->submitter, &shape);
    }
    station_unlock(station);
    return status;
}

static int wait_on(struct station *station, const struct request *request)
{
    int status = await_accesses(station, request);
    if (status) return status;
    if (unlikely(watch_is_on) &&
        (status = post_finding(
             station, watch_hand_back_accesses(station->context->parent, request->items, request->count))))
        return status;
    /* What is read is home, or known to be lost, before an overlapping weft_out drops any of it. */
    bool on_devices = context_needs(station->context, ATTENTION_DEVICES);
    if (on_devices && (status = hand_back_accesses(request, false, false))) return status;
    int failure = on_devices || context_needs(station->context, ATTENTION_FAILURES)
                      ? report_reaching(station, request)
                      : 0;
    /* A program whose wait fails will not overwrite anything, so then a weft_out must keep its bytes. */
    if (on_devices && (status = hand_back_accesses(request, true, failure)) && !failure)
        failure_break(station->submitter->scope);
    return status ? status : failure;
}

int weft_wait_on_items(const weft_item *accesses, size_t count)
{
    WATCH_CALL;
    struct request request = {.items = accesses, .count = count, .running = true};
    struct station station;
    int status = check_accesses(&request);
    bool is_over = has_no_children(current_frame);
    if (status || (!is_over && (status = open_for_wait(&station, &request)))) return status;
    TRACE(wait_on, accesses, count);
    if (!is_over) status = wait_on(&station, &request);
    TRACE(resume);
    if (!is_over) station_test_cancel(&station);
    return status;
}
