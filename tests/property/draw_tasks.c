/* Random tasks, kept to those whose outcome the interface promises. */
#include "draw.h"

#include <sys/param.h>

static void region_set_rank(region *r, uint8_t rank)
{
    if (r->rank < 2) r->ld = r->nx;
    if (r->rank < 3) r->plane = r->ld * r->ny;
    if (rank < 2) r->ny = 1;
    if (rank < 3) r->nz = 1;
    r->rank = rank;
}

/* A rank of 0 leaves the choice open. */
static region draw_access(generator *g, const territory *where, uint8_t rank, uint32_t emptiness)
{
    const style *s = &g->style;
    region r = draw_region(g, where);
    if (r.mode == WEFT_INOUT) r.mode = s->modes[draw_below(g, sizeof s->modes)];
    r.reducer = draw_chance(g, 100);
    if (rank > 1 && region_commutes(&r)) r.mode = WEFT_INOUT;
    if (rank || region_commutes(&r)) region_set_rank(&r, MAX(rank, 1));
    if (draw_chance(g, emptiness)) {
        uint32_t *counts[] = {&r.nx, &r.ny, &r.nz};
        *counts[draw_below(g, r.rank)] = 0;
    }
    return r;
}

static void draw_accesses(generator *g, const territory *where, step *task)
{
    const style *s = &g->style;
    int passed = draw_chance(g, s->extras / 10) ? (int)draw_below(g, MAX_ACCESSES - 1)
                                                : 1 + (int)draw_below(g, s->max_accesses);
    if (task->signature) passed = task->signature->count;
    task->count = passed + (draw_chance(g, s->extras) ? 1 + (int)draw_below(g, 2) : 0);
    task->regions = program_allocate(g->program, task->count * sizeof *task->regions);
    for (int i = 0; i < task->count; i++) {
        bool is_slot = task->signature && i < passed;
        uint32_t emptiness = !is_slot ? s->extras / 4 : s->in_place && i ? 900 : 250;
        task->regions[i] = draw_access(g, where, is_slot ? task->signature->ranks[i] : 0, emptiness);
        task->regions[i].after = i >= passed;
    }
    bool takes_all = where->depth == 0 && !task->signature && passed && draw_chance(g, s->extras / 10);
    if (takes_all && g->program->arena_bytes <= 4096) {
        task->regions[0] = where->windows[0];
        task->regions[0].mode = draw_among(g, WEFT_IN, WEFT_IN, WEFT_OUT, WEFT_INOUT, WEFT_COMMUTE);
    }
}

static bool task_overlaps(const step *task, const region *r)
{
    for (const region *other = task->regions; other < task->regions + task->count; other++)
        if (other != r && other->space == r->space && other->offset < r->offset + region_span(r) &&
            r->offset < other->offset + region_span(other))
            return true;
    return false;
}

static void task_remove_ambiguity(step *task)
{
    for (region *r = task->regions; r < task->regions + task->count; r++)
        if (r->after && r->mode == WEFT_OUT && region_is_poisoned(r)) r->mode = WEFT_INOUT;
    task->skipped = !task_is_refused(task) && task_reads_poison(task);
    bool spoils = task->skipped || task->fault != FAULT_NONE;
    for (region *r = task->regions; r < task->regions + task->count; r++) {
        if (r->mode == WEFT_REDUCE && task_overlaps(task, r)) r->mode = WEFT_INOUT;
        /* A run has no order, so which of its tasks would see the poison is open. */
        if (spoils && region_commutes(r) && region_has_run_before(r, task->id)) r->mode = WEFT_INOUT;
    }
}

static uint32_t draw_pause(generator *g)
{
    const style *s = &g->style;
    if (s->pace == PACE_CHEAP) return 0;
    /* The longest lets a marathon fill the window. */
    if (draw_chance(g, s->stall))
        return g->marathon && draw_chance(g, 200) ? 20000000 : draw_among(g, 30000, 200000, 1000000);
    return s->pace == PACE_BUSY ? draw_below(g, 4000) : 0;
}

void draw_task(generator *g, const territory *where, step *task)
{
    const style *s = &g->style;
    task->pace = s->pace;
    task->pause_ns = draw_pause(g);
    if (draw_chance(g, s->priority)) task->priority = (int)draw_below(g, 7) - 3;
    if (draw_chance(g, s->extras)) task->scratch_bytes = 1 + draw_below(g, MAX_SCRATCH_BYTES);
    if (draw_chance(g, s->extras)) task->place = PLACE_CPU;
    if (draw_chance(g, s->fault * (where->depth ? 3 : 1)))
        task->fault = draw_chance(g, 600) ? FAULT_FAILS : 1 + draw_below(g, FAULT_KINDS - 1);

    /* A device's slots cannot keep to a window that only allows commute accesses. */
    bool confined = false;
    for (int i = 0; i < where->count; i++) confined |= where->windows[i].mode == WEFT_COMMUTE;
    if (task->fault != FAULT_FAILS && !confined && draw_chance(g, s->portable)) {
        task->signature = &signatures[s->in_place ? 0 : draw_below(g, SIGNATURE_KINDS)];
        task->witnessed = draw_chance(g, 500) && !(g->limit.checked && where->depth);
        if (g->limit.devices && !g->limit.devices_fail && draw_chance(g, s->in_place ? 1000 : 700))
            task->place = PLACE_OPENCL + (g->roams ? 0 : draw_below(g, 1 + g->limit.devices));
    } else {
        task->witnessed = true;
        if (draw_chance(g, s->extras)) task->payload = (int)draw_below(g, PAYLOAD_KINDS);
    }
    draw_accesses(g, where, task);
    task_remove_ambiguity(task);
}

void draw_recorded_task(generator *g, const territory *where, step *task)
{
    draw_task(g, where, task);
    task->is_recorded = task->in_any_order = true;
    task->skipped = false;
    if (task->fault == FAULT_FAILS) task->fault = FAULT_NONE;
    /* A device has no way to tell which repeat it is running. */
    if (task->signature) task->witnessed = false;
    for (region *r = task->regions; r < task->regions + task->count; r++) {
        if (g->faulty && r->after && r->mode == WEFT_OUT) r->mode = WEFT_INOUT;
        if (region_span(r) && (r->mode == WEFT_OUT || r->mode == WEFT_INOUT)) task->in_any_order = false;
    }
    /* A repeat that stood in for another would fail in its place. */
    task->nests = !task->signature && !(g->faulty && task->in_any_order) && draw_chance(g, g->style.nest);
}
