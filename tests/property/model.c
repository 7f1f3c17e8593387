#include "model.h"

#include <string.h>

space *space_create(program *p, uint32_t owner, uint32_t bytes)
{
    space *s = program_allocate(p, sizeof *s);
    s->owner = owner;
    s->model = program_allocate(p, bytes);
    s->marks = program_allocate(p, bytes * sizeof *s->marks);
    return s;
}

static view model_view(const region *r)
{
    return region_view(r, r->space->model + r->offset);
}

uint32_t region_span(const region *r)
{
    if (!r->nx || !r->ny || !r->nz) return 0;
    return ((r->nz - 1) * r->plane + (r->ny - 1) * r->ld + r->nx) * elements[r->element].size;
}

typedef struct cursor {
    const space *space;
    view view;
    uint32_t runs_done;
    mark *at, *end;
} cursor;

static cursor cursor_over(const region *r)
{
    return (cursor){.space = r->space, .view = model_view(r)};
}

/* Moves `at` to the mark of the region's next byte, if it has one. */
static bool cursor_next(cursor *c)
{
    if (c->at && ++c->at < c->end) return true;
    if (c->runs_done == view_runs(&c->view)) return false;
    c->at = c->space->marks + (view_run(&c->view, c->runs_done++) - c->space->model);
    c->end = c->at + (size_t)c->view.form.nx * c->view.form.size;
    return true;
}

bool region_is_poisoned(const region *r)
{
    for (cursor c = cursor_over(r); cursor_next(&c);)
        if (c.at->poisoned) return true;
    return false;
}

bool region_has_run_before(const region *r, uint32_t id)
{
    for (cursor c = cursor_over(r); cursor_next(&c);)
        if (c.at->run_start && c.at->run_start < id) return true;
    return false;
}

void region_set_poison(const region *r, bool poisoned)
{
    for (cursor c = cursor_over(r); cursor_next(&c);) c.at->poisoned = poisoned;
}

void region_order(const region *r, uint32_t id)
{
    for (cursor c = cursor_over(r); cursor_next(&c);) {
        if (!region_commutes(r))
            c.at->run_start = 0;
        else if (!c.at->run_start)
            c.at->run_start = id;
    }
}

bool task_reads_poison(const step *task)
{
    for (int i = 0; i < task->count; i++)
        if (task->regions[i].mode != WEFT_OUT && region_is_poisoned(&task->regions[i])) return true;
    return false;
}

void model_start_task(step *task)
{
    for (int i = 0; i < task->count; i++)
        if (!task_is_refused(task) || task->regions[i].mode != WEFT_IN)
            region_order(&task->regions[i], task->id);
    if (task->skipped || task_is_refused(task)) return;

    view views[MAX_ACCESSES];
    int count = 0;
    for (const region *r = task->regions; r < task->regions + task->count; r++) {
        if (r->after) continue;
        if (r->mode == WEFT_OUT) region_set_poison(r, false);
        views[count++] = model_view(r);
    }
    uint8_t scratch[MAX_SCRATCH_BYTES];
    task->digest = mix(views, count, (task->original ?: task)->id, scratch, task->scratch_bytes);
}

void model_end_task(const step *task)
{
    if (!task->skipped && task->fault == FAULT_NONE) return;
    for (int i = 0; i < task->count; i++)
        if (task->regions[i].mode != WEFT_IN) region_set_poison(&task->regions[i], true);
}

void model_host(step *host)
{
    view v = model_view(host->regions);
    if (host->regions->mode != WEFT_OUT) {
        size_t length = (size_t)v.form.nx * v.form.size;
        uint8_t *expected = program_allocate(host->program, length * view_runs(&v));
        for (uint32_t run = 0; run < view_runs(&v); run++)
            memcpy(expected + run * length, view_run(&v, run), length);
        host->expected = expected;
    }
    if (host->regions->mode != WEFT_IN) view_write(&v, host->id);
}

void model_release(const step *release)
{
    const region *r = release->regions;
    region_set_poison(r, false);
    region_order(r, release->id);
    if (release->calls_back) memset(r->space->model + r->offset, RELEASE_FILL, RELEASE_BYTES);
}
