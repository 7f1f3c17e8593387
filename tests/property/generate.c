/* Strings random steps into a program, and has the interpreter run each. */
#include "draw.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_DEPTH = 3, MAX_SCOPES = 2, MARATHON_STEPS = 18000 };

/* A list of steps under construction: the top level, a parent's children, or a scope inside either. */
typedef struct level {
    const territory *where;
    const struct level *outer; /* around a scope */
    int scopes;
    step **tail;
    const step *unsettled; /* the first step since the last wait */
    bool failed;           /* its next wait reports an error */
} level;

static void emit_task(generator *g, level *l);
static void emit_steps(generator *g, level *l, uint32_t count);

static step *emit(generator *g, level *l, enum step_kind kind, int region_count)
{
    step *s = program_allocate(g->program, sizeof *s + region_count * sizeof *s->regions);
    *s = (step){.kind = kind, .id = ++g->program->step_count, .count = region_count, .program = g->program};
    s->regions = (region *)(s + 1);
    s->oldest_fault = g->last_wait;
    s->next_fault = s->id;
    *l->tail = s;
    l->tail = &s->next;
    if (!l->unsettled) l->unsettled = s;
    return s;
}

static bool level_has_failure(const level *l)
{
    return l && (l->failed || level_has_failure(l->outer));
}

static void emit_host(generator *g, level *l, region r, enum weft_mode mode)
{
    step *s = emit(g, l, STEP_HOST, 1);
    s->regions[0] = r;
    s->regions[0].mode = mode;
    model_host(s);
}

static void emit_overwrite(generator *g, level *l, region r)
{
    step *task = emit(g, l, STEP_TASK, 1);
    task->regions[0] = r;
    task->regions[0].mode = WEFT_OUT;
    task->witnessed = true;
    model_start_task(task);
}

/* ---- What poisoned bytes hold is not promised, so they get new values before anything reads them. ---- */

static void heal_on_host(generator *g, level *l, region r)
{
    region_set_poison(&r, false);
    emit_host(g, l, r, WEFT_OUT);
}

static void heal_after_wait_on(generator *g, level *l, region r)
{
    emit(g, l, STEP_WAIT_ON, 1)->regions[0] = r;
    heal_on_host(g, l, r);
}

static void emit_healing(generator *g, level *l, void (*heal)(generator *, level *, region))
{
    for (const region *w = l->where->windows; w < l->where->windows + l->where->count; w++) {
        view v = region_view(w, w->space->model + w->offset);
        for (uint32_t run = 0; run < view_runs(&v); run++) {
            uint32_t at = view_run(&v, run) - w->space->model, end = at + v.form.nx * v.form.size;
            for (; at < end; at++) {
                uint32_t start = at;
                while (at < end && w->space->marks[at].poisoned) at++;
                if (at > start) heal(g, l, region_of_bytes(w->space, start, at - start, WEFT_INOUT));
            }
        }
    }
}

/* ---- Waits ---- */

static void emit_wait(generator *g, level *l)
{
    step *wait = emit(g, l, STEP_WAIT, 0);
    wait->fails = l->failed;
    wait->settles = l->unsettled;
    wait->through_scope = g->program->scoped && !l->outer && l->where->depth == 0;
    l->failed = false;
    l->unsettled = NULL;
    if (l->where->depth == 0) g->last_wait = wait->id;
    if (wait->fails) emit_healing(g, l, heal_on_host);
    for (const region *w = l->where->windows; w < l->where->windows + l->where->count; w++) {
        if (w->mode == WEFT_COMMUTE) continue;
        region_order(w, wait->id);
        emit_host(g, l, *w, WEFT_IN);
    }
    for (uint32_t writes = draw_below(g, 4); writes; writes--) {
        region r = draw_region(g, l->where);
        if (r.mode == WEFT_INOUT) emit_host(g, l, r, WEFT_OUT);
    }
}

static void emit_wait_on(generator *g, level *l)
{
    step *wait = emit(g, l, STEP_WAIT_ON, 1 + (int)draw_below(g, 3));
    for (region *r = wait->regions; r < wait->regions + wait->count; r++) {
        *r = draw_region(g, l->where);
        if (r->mode == WEFT_COMMUTE) *r = region_of_bytes(r->space, r->offset, 0, WEFT_IN);
        if (r->mode == WEFT_INOUT) r->mode = draw_among(g, WEFT_IN, WEFT_IN, WEFT_OUT, WEFT_INOUT);
        if (!region_is_poisoned(r)) continue;
        wait->fails = true;
        if (r->mode == WEFT_OUT) r->mode = WEFT_INOUT;
    }
    for (const region *r = wait->regions; r < wait->regions + wait->count && !wait->fails; r++) {
        region_order(r, wait->id);
        emit_host(g, l, *r, r->mode);
    }
}

/* Uses what a scope handed back of one task's bytes. */
static void emit_uses(generator *g, level *l, const step *task, uint32_t scope)
{
    for (const region *r = task->regions; r < task->regions + task->count; r++) {
        if (r->after || region_is_poisoned(r) || region_has_run_before(r, scope)) continue;
        bool may_write = r->mode == WEFT_OUT || r->mode == WEFT_INOUT;
        emit_host(g, l, *r, may_write && draw_chance(g, 300) ? WEFT_INOUT : WEFT_IN);
    }
}

/* As a library would that only looks at the program's data. */
static void emit_readers(generator *g, level *l)
{
    style usual = g->style;
    memset(g->style.modes, WEFT_IN, sizeof g->style.modes);
    g->style.nest = g->style.sync = g->style.extras = g->style.fault = 0;
    for (uint32_t count = 1 + draw_below(g, 3); count; count--) emit_task(g, l);
    g->style = usual;
}

static void emit_scope(generator *g, level *l)
{
    step *scope = emit(g, l, STEP_SCOPE, 0);
    level inner = {.where = l->where, .outer = l, .scopes = l->scopes + 1, .tail = &scope->body};
    scope->only_reads = draw_chance(g, 300);
    if (scope->only_reads) {
        emit_readers(g, &inner);
    } else {
        emit_steps(g, &inner, draw_below(g, draw_among(g, 4, 30)));
    }
    scope->fails = inner.failed;
    scope->next_fault = g->program->step_count + 1;
    for (const step *s = scope->body; s; s = s->next)
        if (s->kind == STEP_TASK && !task_is_refused(s)) emit_uses(g, l, s, scope->id);
    /* The scope's own poison is gone, but any from an earlier failure is not. */
    if (scope->fails) emit_healing(g, l, level_has_failure(l) ? emit_overwrite : heal_after_wait_on);
}

static void emit_release(generator *g, level *l)
{
    region r = draw_region(g, l->where);
    if (r.mode != WEFT_INOUT) return;
    r = region_of_bytes(r.space, r.offset, r.nx * elements[r.element].size, WEFT_OUT);
    step *release = emit(g, l, STEP_RELEASE, 1);
    release->calls_back = r.nx >= RELEASE_BYTES;
    if (release->calls_back && draw_chance(g, 500)) r.nx = RELEASE_BYTES;
    release->regions[0] = r;
    model_release(release);
    uint32_t defined = release->calls_back ? RELEASE_BYTES : 0;
    if (r.nx > defined)
        emit_overwrite(g, l, region_of_bytes(r.space, r.offset + defined, r.nx - defined, r.mode));
}

/* ---- Tasks ---- */

/* Returns whether a failure passes up from the children. */
static bool emit_children(generator *g, step *parent, int depth)
{
    territory where = {.depth = depth};
    bool reduces = false;
    for (const region *r = parent->regions; r < parent->regions + parent->count; r++) {
        reduces |= r->mode == WEFT_REDUCE;
        if (r->after || !region_span(r) || r->mode == WEFT_REDUCE) continue;
        if (r->mode == WEFT_COMMUTE && g->faulty) continue;
        where.windows[where.count] = *r;
        where.windows[where.count++].mode = r->mode == WEFT_OUT ? WEFT_INOUT : r->mode;
    }
    level children = {.where = &where, .tail = &parent->body};
    if (where.count == 0 || draw_chance(g, 300)) {
        parent->own = space_create(g->program, parent->id, OWN_BYTES);
        where.windows[where.count] = region_of_bytes(parent->own, 0, OWN_BYTES, WEFT_INOUT);
        emit_host(g, &children, where.windows[where.count++], WEFT_OUT);
    }
    bool crowded = g->marathon && depth == 1 && draw_chance(g, 3);
    emit_steps(g, &children, crowded ? MARATHON_STEPS / 4 : 1 + draw_below(g, draw_among(g, 3, 12)));
    /* A failure that passes up also poisons what the parent reduces into, at an open point of that run. */
    if (parent->own || (reduces && children.failed) || draw_chance(g, 400)) emit_wait(g, &children);
    return children.failed;
}

static void emit_task(generator *g, level *l)
{
    step *task = emit(g, l, STEP_TASK, 0);
    draw_task(g, l->where, task);
    model_start_task(task);
    bool may_nest =
        !task->signature && !task->skipped && !task_is_refused(task) && l->where->depth < MAX_DEPTH;
    if (may_nest && draw_chance(g, g->style.nest)) l->failed |= emit_children(g, task, l->where->depth + 1);
    model_end_task(task);
    l->failed |= task->skipped || task->fault != FAULT_NONE;
}

static void emit_synchronisation(generator *g, level *l)
{
    switch (draw_among(g, STEP_WAIT, STEP_WAIT_ON, STEP_WAIT_ON, STEP_SCOPE, STEP_RELEASE, STEP_DRAIN)) {
    case STEP_WAIT:
        if (!l->outer || !level_has_failure(l)) emit_wait(g, l);
        break;
    case STEP_WAIT_ON:
        emit_wait_on(g, l);
        break;
    case STEP_SCOPE:
        if (l->scopes < MAX_SCOPES) emit_scope(g, l);
        break;
    case STEP_RELEASE:
        emit_release(g, l);
        break;
    default: {
        step *drain = emit(g, l, STEP_DRAIN, 0);
        drain->fails = level_has_failure(l);
        drain->settles = l->unsettled;
    }
    }
}

static void emit_steps(generator *g, level *l, uint32_t count)
{
    for (uint32_t end = g->program->step_count + count; g->program->step_count < end;) {
        /* Left alone, poison spreads until nothing runs. */
        if (draw_chance(g, g->style.sync + (l->failed && !g->marathon ? 60 : 0)))
            emit_synchronisation(g, l);
        else
            emit_task(g, l);
    }
}

program *program_generate(uint64_t seed, enum company company, limits limit)
{
    program *p = malloc(sizeof *p);
    if (!p) abort();
    *p = (program){.seed = seed, .company = company, .may_lose = limit.devices_lose};
    generator g = {.program = p, .limit = limit, .marathon = seed % 16 == 0};
    /* Another thread's weft_wait would report a failure too, unless it is inside a scope. */
    bool scoped = company != COMPANY_TURNS && draw_chance(&g, 500);
    p->scoped = company == COMPANY_NEIGHBOURS && scoped;
    /* A wait tells only one failure, so a planted one could hide a loss. */
    g.faulty = scoped && !limit.devices_lose;
    g.roams = limit.devices_lose && draw_chance(&g, 700);
    p->arena_bytes =
        g.marathon ? draw_among(&g, 4096, 65536, 65536) : draw_among(&g, 48, 256, 1024, 4096, 32768);
    p->arena = space_create(p, 0, p->arena_bytes);
    uint8_t *unaligned = program_allocate(p, p->arena_bytes + LINE_BYTES);
    p->arena->host = unaligned + (-(uintptr_t)unaligned & (LINE_BYTES - 1));

    territory where = {.windows = {region_of_bytes(p->arena, 0, p->arena_bytes, WEFT_INOUT)}, .count = 1};
    level top = {.where = &where, .tail = &p->steps};
    emit_host(&g, &top, where.windows[0], WEFT_OUT);
    uint32_t length = MIN(limit.steps, g.marathon ? MARATHON_STEPS : draw_among(&g, 12, 60, 300, 1200));
    while (p->step_count < length) {
        draw_style(&g);
        emit_steps(&g, &top, 1 + draw_below(&g, length / 2 + 1));
    }
    emit_wait(&g, &top);
    return p;
}
