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
static void emit_frees(generator *g, level *l);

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

/* Uses what a scope handed back of one step's bytes. */
static void emit_uses(generator *g, level *l, const step *task, uint32_t scope)
{
    if (task->kind == STEP_RUN)
        for (const step *repeat = task->body; repeat; repeat = repeat->next)
            if (draw_below(g, task->times) == 0) emit_uses(g, l, repeat, scope);
    if (task->kind != STEP_TASK || task_is_refused(task)) return;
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
    for (const step *s = scope->body; s; s = s->next) emit_uses(g, l, s, scope->id);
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
    emit_frees(g, &children);
    /* A failure that passes up also poisons what the parent reduces into, at an open point of that run. */
    if (parent->own || (reduces && children.failed) || draw_chance(g, 400)) emit_wait(g, &children);
    return children.failed;
}

static void task_interpret(generator *g, level *l, step *task, uint32_t chance_of_children)
{
    model_start_task(task);
    bool may_nest =
        !task->signature && !task->skipped && !task_is_refused(task) && l->where->depth < MAX_DEPTH;
    if (may_nest && draw_chance(g, chance_of_children))
        l->failed |= emit_children(g, task, l->where->depth + 1);
    model_end_task(task);
    l->failed |= task->skipped || task->fault != FAULT_NONE;
}

static void emit_task(generator *g, level *l)
{
    step *task = emit(g, l, STEP_TASK, 0);
    draw_task(g, l->where, task);
    task_interpret(g, l, task, g->style.nest);
}

/* ---- Recorded graphs ---- */

static bool holds_arena(const generator *g, const territory *where)
{
    const region *first = where->windows;
    return first->space == g->program->arena && first->mode == WEFT_INOUT && first->rank == 1 &&
           region_span(first) == g->program->arena_bytes;
}

/* One that was recorded here, or at the top level if this task has all its bytes. NULL if there is none. */
static graph *draw_graph(generator *g, const territory *where)
{
    graph *drawn = NULL;
    for (graph *older = g->program->graphs; older; older = older->older) {
        if (older->where != where && !(older->where && older->where->depth == 0 && holds_arena(g, where)))
            continue;
        drawn = older;
        if (draw_chance(g, 500)) break;
    }
    if (drawn && drawn->where != where) drawn->is_lent = true;
    return drawn;
}

/* The cost that one run may have. */
static uint32_t run_budget(const generator *g, const level *l)
{
    return MIN(g->limit.steps, g->marathon ? 6000 : 600) >> 3 * l->where->depth;
}

static void emit_repeat(generator *g, level *l, step *original)
{
    step *task = emit(g, l, STEP_TASK, 0);
    task->original = original;
    task->count = original->count;
    task->regions = original->regions;
    task->signature = original->signature;
    task->pace = original->pace;
    task->scratch_bytes = original->scratch_bytes;
    task->witnessed = original->witnessed;
    task->in_any_order = original->in_any_order;
    if (task->witnessed && !task->in_any_order && draw_chance(g, g->style.fault / 4))
        task->fault = FAULT_FAILS;
    task->skipped = task_reads_poison(task);
    if (!task->skipped) original->last_repeat = (original->last_repeat ?: original)->next_repeat = task;
    task_interpret(g, l, task, original->nests ? 700 : 0);
}

static void emit_repetitions(generator *g, level *l, const step *run)
{
    for (uint32_t left = run->times; left; left--) {
        for (step *s = run->graph->recording->body; s; s = s->next) {
            if (s->kind == STEP_RUN)
                emit_repetitions(g, l, s);
            else
                emit_repeat(g, l, s);
        }
    }
}

static void emit_run(generator *g, level *l, graph *drawn)
{
    step *run = emit(g, l, STEP_RUN, 0);
    run->graph = drawn;
    uint32_t wanted = draw_among(g, 0, 1, 1, 2, 3, 5, 9, 30, 80, 1 + draw_below(g, 1200));
    run->times = MIN(wanted, 1 + run_budget(g, l) / drawn->cost);
    level repeats = {.where = l->where, .tail = &run->body};
    uint32_t discount = g->discount;
    emit_repetitions(g, &repeats, run);
    g->discount = discount + (g->program->step_count - run->id) * 7 / 8;
    l->failed |= repeats.failed;
}

/* Whether a repeat will be skipped is not yet known. So it must never join a run of commute or reduce
 * accesses, where that would be ambiguous, and a reader before it ends those. */
static void reader_fill(generator *g, step *reader, const step *task)
{
    reader->is_recorded = reader->witnessed = reader->in_any_order = true;
    reader->regions = program_allocate(g->program, task->count * sizeof *reader->regions);
    for (const region *r = task->regions; r < task->regions + task->count; r++) {
        if (!region_commutes(r)) continue;
        region *read = &reader->regions[reader->count++];
        *read = *r;
        read->mode = WEFT_IN;
        read->after = false;
    }
}

static void record_task(generator *g, level *body, graph *made)
{
    enum { CHEAP_NS = 5000 };
    step **link = body->tail, *reader = emit(g, body, STEP_TASK, 0), *task = emit(g, body, STEP_TASK, 0);
    draw_recorded_task(g, body->where, task);
    if (g->faulty) reader_fill(g, reader, task);
    if (reader->count == 0) *link = task;
    made->cost += 1 + task->pause_ns / CHEAP_NS + 8 * task->nests;
    made->is_spoilt |= task_is_refused(task);
}

static void emit_recording(generator *g, level *l)
{
    step *recording = emit(g, l, STEP_RECORD, 0);
    graph *made = recording->graph = program_allocate(g->program, sizeof *made);
    *made = (graph){.recording = recording, .cost = 1, .older = g->program->graphs};
    level body = {.where = l->where, .tail = &recording->body};
    uint32_t budget = run_budget(g, l) / 2, length = draw_below(g, draw_among(g, 4, 8, 20, 80));
    style usual = g->style;
    bool is_crowded = draw_chance(g, 150);
    if (is_crowded) length += 100;
    for (uint32_t left = length; left && made->cost <= budget + 2; left--) {
        if (is_crowded && (left == length || draw_chance(g, 40))) draw_crowd(g);
        graph *inner = draw_chance(g, is_crowded ? 0 : 50) ? draw_graph(g, l->where) : NULL;
        if (!inner || inner->cost > budget) {
            record_task(g, &body, made);
            continue;
        }
        step *run = emit(g, &body, STEP_RUN, 0);
        run->graph = inner;
        run->times = draw_below(g, 4);
        made->cost += run->times * inner->cost;
    }
    g->style = usual;
    g->program->graphs = made;
    if (made->is_spoilt) return;
    made->where = l->where;
    if (draw_chance(g, 700)) emit_run(g, l, made);
}

static void emit_free(generator *g, level *l, graph *unwanted)
{
    unwanted->where = NULL;
    if (!unwanted->is_lent) emit(g, l, STEP_FREE, 0)->graph = unwanted;
}

static void emit_frees(generator *g, level *l)
{
    for (graph *older = g->program->graphs; older; older = older->older)
        if (older->where == l->where) emit_free(g, l, older);
}

/* A parent whose children may be runs of the top level's graphs. */
static void emit_borrower(generator *g, level *l)
{
    step *task = emit(g, l, STEP_TASK, 1);
    task->regions[0] = l->where->windows[0];
    task->witnessed = true;
    task->skipped = task_reads_poison(task);
    task_interpret(g, l, task, 1000);
}

static void emit_graph_step(generator *g, level *l)
{
    graph *drawn = draw_chance(g, 750) ? draw_graph(g, l->where) : NULL;
    if (!drawn)
        emit_recording(g, l);
    else if (draw_chance(g, 150))
        emit_free(g, l, drawn);
    else if (holds_arena(g, l->where) && g->program->arena_bytes <= 4096 && draw_chance(g, 150))
        emit_borrower(g, l);
    else
        emit_run(g, l, drawn);
}

/* ---- Programs ---- */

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

static uint32_t length_so_far(const generator *g)
{
    return g->program->step_count - g->discount;
}

static void emit_steps(generator *g, level *l, uint32_t count)
{
    for (uint32_t end = length_so_far(g) + count; length_so_far(g) < end;) {
        /* Left alone, poison spreads until nothing runs. */
        if (draw_chance(g, g->style.sync + (l->failed && !g->marathon ? 60 : 0)))
            emit_synchronisation(g, l);
        else if (draw_chance(g, g->style.graphs))
            emit_graph_step(g, l);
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
    g.records = draw_chance(&g, limit.recorders);
    p->arena_bytes =
        g.marathon ? draw_among(&g, 4096, 65536, 65536) : draw_among(&g, 48, 256, 1024, 4096, 32768);
    p->arena = space_create(p, 0, p->arena_bytes);
    uint8_t *unaligned = program_allocate(p, p->arena_bytes + LINE_BYTES);
    p->arena->host = unaligned + (-(uintptr_t)unaligned & (LINE_BYTES - 1));

    territory where = {.windows = {region_of_bytes(p->arena, 0, p->arena_bytes, WEFT_INOUT)}, .count = 1};
    level top = {.where = &where, .tail = &p->steps};
    emit_host(&g, &top, where.windows[0], WEFT_OUT);
    uint32_t length = MIN(limit.steps, g.marathon ? MARATHON_STEPS : draw_among(&g, 12, 60, 300, 1200));
    while (length_so_far(&g) < length) {
        draw_style(&g);
        emit_steps(&g, &top, 1 + draw_below(&g, length / 2 + 1));
    }
    emit_frees(&g, &top);
    emit_wait(&g, &top);
    return p;
}
