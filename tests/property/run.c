/* Runs steps on the real runtime, and compares what happens with what the interpreter expects. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

static void task_check(const step *task)
{
    uint64_t route = task->witness & ROUTE_MASK;
    if (task->skipped || task_is_refused(task)) {
        if (route) step_report(task, "it ran, and should not have");
        return;
    }
    if (!route) step_report(task, "it has not run");
    if (task->witness != witness_of(task->digest, route)) step_report(task, "it read the wrong bytes");
    if (task->place != PLACE_ANY && (task->place == PLACE_CPU) == (route == ROUTE_DEVICE))
        step_report(task, "it ran in the wrong place");
}

/* A device's witness reaches the host only with the rest of the data. */
static void tasks_check(const step *s, const step *end, bool host_is_current)
{
    for (; s != end; s = s->next) {
        if (s->kind == STEP_RECORD || s->in_any_order) continue;
        if (s->kind == STEP_TASK && s->witnessed && !s->program->excused &&
            (host_is_current || !s->signature))
            task_check(s);
        tasks_check(s->body, NULL, host_is_current);
    }
}

static bool tells_loss(const step *wait, int status)
{
    return wait->program->may_lose && status == WEFT_EDEVICE && strstr(weft_error(), "lost");
}

static void status_check(const step *wait, int status)
{
    if (tells_loss(wait, status)) wait->program->excused = true;
    if (wait->program->excused) return;
    if (!wait->fails) {
        if (status != WEFT_OK) step_report(wait, "it returned %d: %s", status, weft_error());
        return;
    }
    if (status == WEFT_OK) step_report(wait, "it reported no error");
    if (status == WEFT_EINVAL && strstr(weft_error(), "was refused")) return;
    const char *cause = strstr(weft_error(), "failed: fault #");
    unsigned long culprit = cause ? strtoul(strchr(cause, '#') + 1, NULL, 10) : 0;
    if (status != WEFT_ETASK || culprit <= wait->oldest_fault || culprit >= wait->next_fault)
        step_report(wait, "it returned the wrong error, %d: %s", status, weft_error());
}

static void host_run(const step *host)
{
    const region *r = host->regions;
    view v = region_view(r, r->space->host + r->offset);
    const uint8_t *expected = host->expected;
    for (uint32_t run = 0; expected && run < view_runs(&v); run++) {
        const uint8_t *p = view_run(&v, run);
        for (const uint8_t *end = p + (size_t)v.form.nx * v.form.size; p < end; p++, expected++)
            if (*p != *expected)
                step_report(host, "byte @%td is %#x, not %#x", p - r->space->host, *p, *expected);
    }
    if (r->mode != WEFT_IN) view_write(&v, host->id);
}

/* Stands for a free, and for the next owner's first write. */
static void release_overwrite(void *p)
{
    memset(p, RELEASE_FILL, RELEASE_BYTES);
}

static int release_run(const step *release)
{
    const region *r = release->regions;
    return weft_release(r->space->host + r->offset, r->nx, release->calls_back ? release_overwrite : NULL);
}

static int wait_on_run(const step *wait)
{
    weft_item items[MAX_ACCESSES];
    for (int i = 0; i < wait->count; i++) items[i] = region_item(&wait->regions[i]);
    return weft_wait_on_items(items, wait->count);
}

static void scope_begin(const step *s)
{
    if (weft_scope_begin() != WEFT_OK) step_report(s, "a scope did not begin: %s", weft_error());
}

/* If a scope that only reads is told of a loss, the program goes on: the bytes' writer has yet to be told. */
static step *scope_run(step *scope)
{
    scope_begin(scope);
    steps_run(scope->body);
    int status = weft_scope_end();
    step *next = scope->next;
    if (scope->only_reads && tells_loss(scope, status)) {
        for (step *task = scope->body; task; task = task->next) task->witnessed = false;
        while (next && next->kind == STEP_HOST) next = next->next;
        return next;
    }
    status_check(scope, status);
    tasks_check(scope->body, NULL, true);
    return next;
}

static void recording_run(const step *recording)
{
    graph *made = recording->graph;
    if (weft_graph_begin() != WEFT_OK) step_report(recording, "it did not begin: %s", weft_error());
    steps_run(recording->body);
    made->handle = weft_graph_end();
    if (recording->program->excused) return;
    if (made->is_spoilt ? made->handle || !strstr(weft_error(), "was refused") : !made->handle)
        step_report(recording, "it gave %s graph: %s", made->handle ? "a" : "no", weft_error());
}

step *step_run(step *s)
{
    if (s->program->excused && s->kind != STEP_WAIT) return s->next;
    switch (s->kind) {
    case STEP_TASK:
        s->program->submitted++;
        task_submit(s);
        break;
    case STEP_HOST:
        host_run(s);
        break;
    case STEP_RELEASE:
        status_check(s, release_run(s));
        break;
    case STEP_WAIT:
        status_check(s, s->through_scope ? weft_scope_end() : weft_wait());
        tasks_check(s->settles, s, true);
        if (s->through_scope) scope_begin(s);
        break;
    case STEP_WAIT_ON:
        status_check(s, wait_on_run(s));
        break;
    case STEP_SCOPE:
        return scope_run(s);
    case STEP_DRAIN:
        status_check(s, weft_drain());
        tasks_check(s->settles, s, false);
        break;
    case STEP_RECORD:
        recording_run(s);
        break;
    case STEP_RUN:
        status_check(s, weft_graph_run(s->graph->handle, s->times));
        break;
    case STEP_FREE:
        weft_graph_free(s->graph->handle);
        s->graph->handle = NULL;
        break;
    }
    return s->next;
}

void steps_run(step *first)
{
    for (step *s = first; s;) s = step_run(s);
}

void program_run(const program *p)
{
    if (p->scoped) scope_begin(p->steps);
    steps_run(p->steps);
    if (p->scoped) status_check(p->steps, weft_scope_end());
}

void program_finish(const program *p)
{
    for (const graph *made = p->graphs; made; made = made->older) {
        weft_graph_free(made->handle);
        for (const step *task = made->recording->body; task && !p->excused; task = task->next) {
            for (const step *repeat = task->next_repeat; repeat; repeat = repeat->next_repeat) {
                if (repeat->witnessed) task_check(repeat);
                tasks_check(repeat->body, NULL, true);
            }
        }
    }
}
