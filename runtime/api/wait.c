/* The calls that hand bytes back to the program. */
#include "runtime/api/wait.h"

#include "runtime/api/graphs.h"
#include "runtime/api/release.h"
#include "runtime/base/error.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
#include "runtime/graph/reduction.h"
#include "runtime/memory/coherence.h"
#include "runtime/memory/directory.h"
#include "runtime/wait/await.h"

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

static int open_for_wait(struct submit_context *here)
{
    int status = record_forbid("a wait");
    if (unlikely(status)) return status;
    if (unlikely(status = submit_context_open(here))) {
        error_log("%s", weft_error());
    } else if (here->caller) {
        runtime_collect_owed(here);
    }
    return status;
}

static void finish_tasks(struct submit_context *here, const struct scope *scope)
{
    struct context *context = here->context;
    submit_context_lock(here);
    bool idle = context_is_idle(context), closed = idle || graph_close_reductions(context, scope);
    struct reduction *abandoned = closed ? NULL : reductions_abandon(context, NULL);
    submit_context_unlock(here);
    if (idle) return;
    await_all(here, closed ? scope : NULL);
    reductions_free(abandoned);
}

/* A task's own failure explains more than the loss that came with it. */
static int report(struct submit_context *here, const struct scope *scope, uint64_t settle_from, int status)
{
    if (likely(!context_needs(here->context, ATTENTION_FAILURES))) return status;
    submit_context_lock(here);
    context_compact(here->context);
    int failure = failure_report(here->submitter, scope, settle_from);
    submit_context_unlock(here);
    return failure ? failure : status;
}

/* Lets devices start on the downloads as their tasks finish. */
static void announce_ending(struct scope *innermost, const struct scope *end, bool ending)
{
    for (struct scope *scope = innermost; scope != end; scope = scope->outer)
        store_release(&scope->ending, ending);
}

/* Once nothing is live or on a device, CPU tasks can take the fast path again. */
static void forget_devices(struct submit_context *here)
{
    submit_context_lock(here);
    directory_lock();
    if (context_is_idle(here->context) && directory_is_empty())
        atomic_fetch_and(&here->context->attention, ~(unsigned)ATTENTION_DEVICES);
    directory_unlock();
    submit_context_unlock(here);
}

/* A finding of the checks fails the next wait, which may be this one. */
static int post_finding(struct submit_context *here, int status)
{
    if (status == 0) return 0;
    struct failure *failure = failure_create(status);
    submit_context_lock(here);
    failure_post(here->submitter, failure);
    submit_context_unlock(here);
    return status;
}

/* `scope` is the one that ends, or NULL for all. */
static int hand_back(struct submit_context *here, struct scope *scope, uint64_t settle_from)
{
    struct scope *innermost = here->submitter->scope, *end = scope ? scope->outer : NULL;
    TRACE(wait, scope ? TRACE_CALL_SCOPE_END : TRACE_CALL_WAIT);
    uint64_t postponed = here->caller && !scope ? releases_postponed() : 0;
    announce_ending(innermost, end, true);
    finish_tasks(here, scope);
    announce_ending(innermost, end, false);
    if (unlikely(postponed)) releases_carry_out(postponed);
    int status = 0;
    if (unlikely(context_needs(here->context, ATTENTION_DEVICES))) {
        bool intact = coherence_hand_back_scopes(innermost, end);
        /* A broken scope may not list all its bytes. */
        if ((here->caller && !scope) || failure_has_broken(here->submitter)) coherence_hand_back_all();
        if (unlikely(!intact)) {
            submit_context_lock(here);
            status = coherence_report_scopes(innermost, end);
            submit_context_unlock(here);
        }
        if (here->caller) forget_devices(here);
    }
    if (unlikely(watch_is_on)) post_finding(here, watch_hand_back(here->context->parent));
    TRACE(resume);
    if (here->caller) failure_rearm_log();
    submit_context_test_cancel(here);
    return report(here, scope, settle_from, status);
}

NOINLINE int wait_for_all(uint64_t settle_from)
{
    WATCH_CALL;
    struct submit_context here;
    int status = open_for_wait(&here);
    return status ? status : hand_back(&here, NULL, settle_from);
}

int weft_wait(void)
{
    return has_no_children(current_frame) ? pass(TRACE_CALL_WAIT) : wait_for_all(SETTLE_ALL);
}

int weft_drain(void)
{
    WATCH_CALL;
    struct submit_context here;
    if (has_no_children(current_frame)) return pass(TRACE_CALL_DRAIN);
    int status = open_for_wait(&here);
    if (status) return status;
    TRACE(wait, TRACE_CALL_DRAIN);
    finish_tasks(&here, NULL);
    if (unlikely(watch_is_on)) watch_drain(here.context->parent);
    TRACE(resume);
    submit_context_test_cancel(&here);
    return report(&here, NULL, SETTLE_NONE, 0);
}

static NOINLINE int begin_scope(void)
{
    WATCH_CALL;
    struct submit_context here;
    int status = record_forbid("a scope");
    if (status) return status;
    if ((status = submit_context_open(&here))) return runtime_owe_failure(status);
    submit_context_lock(&here);
    submitter_begin_scope(here.submitter);
    submit_context_unlock(&here);
    return pass(TRACE_CALL_SCOPE_BEGIN);
}

int weft_scope_begin(void)
{
    if (!has_no_children(current_frame)) return begin_scope();
    current_frame->open_scopes++;
    return pass(TRACE_CALL_SCOPE_BEGIN);
}

static NOINLINE int end_scope(void)
{
    WATCH_CALL;
    struct submit_context here;
    int status = open_for_wait(&here);
    if (status) return status;
    struct scope *scope = here.submitter->scope;
    if (unlikely(scope->unopened)) {
        /* Its tasks went into this one. Waiting for more than was asked is safe, but their failures stay. */
        scope->unopened--;
        finish_tasks(&here, NULL);
        if (context_needs(here.context, ATTENTION_DEVICES)) coherence_hand_back_all();
        if (watch_is_on) post_finding(&here, watch_hand_back(here.context->parent));
        return report(&here, NULL, SETTLE_NONE, 0);
    }
    if (!scope->outer) return error_set(WEFT_EINVAL, "weft_scope_end has no matching weft_scope_begin");
    status = hand_back(&here, scope, SETTLE_ALL);
    submit_context_lock(&here);
    if (unlikely(context_needs(here.context, ATTENTION_FAILURES)))
        for (size_t i = 0; status == 0 && i < map_count(&scope->reduced); i++)
            status = failure_reaching(here.submitter, &map_piece(&scope->reduced, i)->entry.shape);
    here.submitter->scope = scope->outer;
    submit_context_unlock(&here);
    scope_free(scope);
    return status;
}

int weft_scope_end(void)
{
    if (!has_no_children(current_frame) || !current_frame->open_scopes) return end_scope();
    current_frame->open_scopes--;
    return pass(TRACE_CALL_SCOPE_END);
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

static int await_accesses(struct submit_context *here, const struct request *request)
{
    struct context *context = here->context;
    submit_context_lock(here);
    bool ok = graph_consult(context, here->submitter, request);
    if (ok && context->predecessors.count && (ok = context_join(context, here->submitter, 0))) {
        await_task(here, context->predecessors.at[0]);
        return 0;
    }
    submit_context_unlock(here);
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
            if (pass == 0 && mode != WEFT_OUT) coherence_prefetch(&shape);
            if (pass == 1) status = coherence_hand_back(&shape, mode);
        }
    }
    return status;
}

static int report_reaching(struct submit_context *here, const struct request *request)
{
    int status = 0;
    submit_context_lock(here);
    for (const weft_item *item = request->items; item != request->items + request->count && status == 0;
         item++) {
        if (item_is_empty(item)) continue;
        struct shape shape = item_shape(item);
        status = failure_reaching(here->submitter, &shape);
    }
    submit_context_unlock(here);
    return status;
}

static int wait_on(struct submit_context *here, const struct request *request)
{
    int status = await_accesses(here, request);
    if (status) return status;
    if (unlikely(watch_is_on) &&
        (status = post_finding(
             here, watch_hand_back_accesses(here->context->parent, request->items, request->count))))
        return status;
    /* What is read is home, or known to be lost, before an overlapping weft_out drops any of it. */
    bool on_devices = context_needs(here->context, ATTENTION_DEVICES);
    if (on_devices && (status = hand_back_accesses(request, false, false))) return status;
    int failure =
        on_devices || context_needs(here->context, ATTENTION_FAILURES) ? report_reaching(here, request) : 0;
    /* A program whose wait fails will not overwrite anything, so then a weft_out must keep its bytes. */
    if (on_devices && (status = hand_back_accesses(request, true, failure)) && !failure)
        failure_break(here->submitter->scope);
    return status ? status : failure;
}

int weft_wait_on_items(const weft_item *accesses, size_t count)
{
    WATCH_CALL;
    struct request request = {.items = accesses, .count = count, .running = true};
    struct submit_context here;
    int status = check_accesses(&request);
    bool is_over = has_no_children(current_frame);
    if (status || (!is_over && (status = open_for_wait(&here)))) return status;
    TRACE(wait_on, accesses, count);
    if (!is_over) status = wait_on(&here, &request);
    TRACE(resume);
    if (!is_over) submit_context_test_cancel(&here);
    return status;
}
