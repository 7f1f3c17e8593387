/* Random regions, and the styles that shape them. */
#include "draw.h"

#include <string.h>
#include <sys/param.h>

/* Keeps the data of any device task well inside the smallest device memory that is tested. */
enum { MAX_SPAN_BYTES = 1024 };

uint32_t draw_below(generator *g, uint32_t bound)
{
    return (uint32_t)(digest_add(digest_add(g->program->seed, 0), digest_add(g->random++, 0)) >> 32) % bound;
}

bool draw_chance(generator *g, uint32_t thousandths)
{
    return draw_below(g, 1000) < thousandths;
}

region region_of_bytes(space *s, uint32_t offset, uint32_t bytes, enum weft_mode mode)
{
    return (region){.space = s, .offset = offset, .nx = bytes, .ny = 1, .nz = 1, .rank = 1, .mode = mode};
}

/* Any shape inside a run of bytes. */
static region draw_box(generator *g, region run)
{
    const style *s = &g->style;
    region r = run;
    r.element = draw_chance(g, s->odd) ? draw_below(g, ELEMENT_KINDS) : s->element;
    if (run.nx < elements[r.element].size + elements[r.element].alignment) r.element = 0;
    const element *e = &elements[r.element];
    uint32_t start = roundup(run.offset, e->alignment), room = run.offset + run.nx - start;

    r.rank = s->ranks[draw_below(g, sizeof s->ranks)];
    r.nx = 1 + draw_below(g, s->max_run);
    r.ny = r.rank >= 2 ? 1 + draw_below(g, s->max_rows) : 1;
    r.nz = r.rank == 3 ? 1 + draw_below(g, s->max_rows) : 1;
    r.ld = draw_chance(g, s->odd) ? r.nx + draw_below(g, 12) : MAX(s->ld, r.nx);
    r.plane = draw_chance(g, s->odd) ? (r.ny - 1) * r.ld + r.nx + draw_below(g, 20) : r.ld * s->max_rows;
    while (region_span(&r) > MIN(room, MAX_SPAN_BYTES)) {
        uint32_t *count = r.nz > 1 && r.nz >= r.ny ? &r.nz : r.ny > 1 ? &r.ny : &r.nx;
        --*count;
    }
    r.offset = start + draw_below(g, (room - region_span(&r)) / e->alignment + 1) * e->alignment;
    return r;
}

/* Narrows one dimension of a box. */
static void draw_slice(generator *g, region *r, uint32_t *count, uint32_t pitch)
{
    uint32_t first = draw_below(g, *count);
    *count = 1 + draw_below(g, *count - first);
    r->offset += first * pitch * elements[r->element].size;
}

static region draw_within(generator *g, region window)
{
    if (region_span(&window) <= MAX_SPAN_BYTES && draw_chance(g, 100)) return window;
    draw_slice(g, &window, &window.nz, window.plane);
    draw_slice(g, &window, &window.ny, window.ld);
    if (window.rank > 1 && draw_chance(g, 700)) {
        draw_slice(g, &window, &window.nx, 1);
        return window;
    }
    uint32_t bytes = window.nx * elements[window.element].size;
    return draw_box(g, region_of_bytes(window.space, window.offset, bytes, window.mode));
}

region draw_region(generator *g, const territory *where)
{
    const style *s = &g->style;
    if (where->depth == 0 && draw_chance(g, s->repeat)) return s->pool[draw_below(g, s->pool_size)];
    return draw_within(g, where->windows[draw_below(g, where->count)]);
}

/* A line, which a device can use in place, or one time in three a run over several that it has to copy. */
static region draw_lines(generator *g, region arena)
{
    uint32_t lines = MIN(arena.nx, 2 * MAX_SPAN_BYTES) / LINE_BYTES, first = draw_below(g, lines);
    uint32_t room = MIN((lines - first) * LINE_BYTES, MAX_SPAN_BYTES);
    uint32_t bytes = draw_chance(g, 333) ? 1 + draw_below(g, room) : LINE_BYTES;
    return region_of_bytes(arena.space, first * LINE_BYTES, bytes, arena.mode);
}

/* Cells or interleaved tiles that share no byte, as far as they fit; otherwise any regions. */
static void draw_pool(generator *g)
{
    style *s = &g->style;
    region arena = region_of_bytes(g->program->arena, 0, g->program->arena_bytes, WEFT_INOUT);
    uint32_t layout = draw_below(g, 3), size = elements[s->element].size;
    region tile = arena;
    tile.element = s->element;
    tile.nx = 1 + draw_below(g, s->max_run);
    tile.ld = 4 * tile.nx;
    if (layout == 2) {
        tile.rank = 2;
        tile.ny = s->max_rows;
    }
    s->pool_size = draw_among(g, 2, 6, 20, MAX_POOL);
    for (uint32_t i = 0; i < s->pool_size; i++) {
        tile.offset = (i / 4 * tile.ny * tile.ld + i % 4 * tile.nx) * size;
        bool fits = tile.offset + region_span(&tile) <= arena.nx && region_span(&tile) <= MAX_SPAN_BYTES;
        s->pool[i] = s->in_place ? draw_lines(g, arena) : layout && fits ? tile : draw_box(g, arena);
    }
}

void draw_style(generator *g)
{
    style *s = &g->style;
    s->pace = draw_among(g, PACE_CHEAP, PACE_CHEAP, PACE_BUSY, PACE_FICKLE);
    bool tiny = s->pace != PACE_BUSY && draw_chance(g, 700), plain = draw_chance(g, 350);
    uint32_t mode_kinds = plain ? WEFT_COMMUTE : WEFT_REDUCE + 1, favourite = draw_below(g, mode_kinds);
    uint32_t bias = draw_among(g, 0, 300, 700), rank_kinds = tiny ? draw_among(g, 1, 1, 3) : 3;
    for (size_t i = 0; i < sizeof s->modes; i++)
        s->modes[i] = draw_chance(g, bias) ? favourite : draw_below(g, mode_kinds);
    for (size_t i = 0; i < sizeof s->ranks; i++) s->ranks[i] = 1 + draw_below(g, rank_kinds);

    s->max_accesses = tiny ? 3 : draw_among(g, 2, 4, 7);
    s->max_run = tiny ? 2 : draw_among(g, 3, 8, 24);
    s->max_rows = tiny ? 2 : 4;
    s->element = draw_below(g, tiny ? 4 : ELEMENT_KINDS);
    s->ld = s->max_run + draw_below(g, 2 * s->max_run);
    s->odd = draw_among(g, 0, 100, 900);
    s->repeat = g->marathon ? draw_among(g, 0, 0, 300, 1000) : draw_among(g, 0, 500, 950, 1000, 1000);
    s->in_place = g->limit.devices && g->program->arena_bytes >= LINE_BYTES && draw_chance(g, 300);
    draw_pool(g);

    uint32_t rarity = g->marathon ? 10 : 1;
    s->extras = plain ? 0 : draw_among(g, 20, 200);
    s->stall = draw_among(g, 0, 10, 30) / rarity;
    s->fault = g->faulty ? draw_among(g, 0, 10, 60) / rarity : 0;
    s->nest = draw_among(g, 0, 0, 30, 150) / rarity;
    s->portable = (g->limit.devices ? draw_among(g, 50, 500, 1000) : draw_among(g, 0, 0, 0, 50)) / rarity;
    s->priority = draw_among(g, 0, 0, 0, 20, 500);
    s->sync = g->marathon ? draw_among(g, 0, 0, 2) : draw_among(g, 0, 10, 40, 150);
    s->graphs = g->records ? draw_among(g, 30, 100, 400) / rarity : 0;
    if (!s->in_place) return;
    /* Accesses that overlap within a task are copied, so most tasks have one, and it overwrites. */
    memset(s->modes, WEFT_OUT, sizeof s->modes - 2);
    s->repeat = 1000;
    s->portable = 1000 / rarity;
    s->sync = g->marathon ? 2 : 300;
}

void draw_crowd(generator *g)
{
    style *s = &g->style;
    memset(s->modes, (int)draw_among(g, WEFT_IN, WEFT_IN, WEFT_COMMUTE, WEFT_REDUCE), sizeof s->modes);
    s->max_accesses = 1;
    s->pool_size = 2;
    s->repeat = 1000;
    s->extras = s->nest = s->stall = 0;
}
