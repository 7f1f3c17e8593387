/* A random task program. It is compiled twice: with OpenMP, and without. */
#include "program.h"

#include "../cases.h"

#ifdef _OPENMP
#define program_run program_run_in_team
#else
#define program_run program_run_in_sequence
#define omp_fulfill_event(event) (void)(event)
#endif

enum { CELLS = 6, MOST_CELLS = 1 << 20 };
enum kind { IN, INOUT, MUTEXINOUTSET, INOUTSET, KINDS };

static uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t bits = (a ^ b >> 29 ^ b << 35) * 0x9e3779b97f4a7c15 + 1;
    return (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9 >> 7;
}

static unsigned roll(uint64_t *seed, unsigned bound)
{
    return (unsigned)((*seed = mix(*seed, 1)) % bound);
}

static void add(uint64_t *sum, uint64_t value)
{
    __atomic_add_fetch(sum, value, __ATOMIC_RELAXED);
}

/* Children may outlive their parent, so their cells last as long as the program. */
static uint64_t arena[MOST_CELLS];
static size_t arena_used;

/* A task while it creates children. */
struct parent {
    uint64_t seed;
    uint64_t seen;   /* a digest of what its waits have let it read */
    uint64_t *cells; /* which its children's dependences name */
    uint64_t *total; /* of all tasks in the innermost taskgroup */
    int depth;
};

struct child {
    uint64_t seed, *total, *cells[KINDS][2];
    int counts[KINDS], depth;
};

static uint64_t parent_run(uint64_t seed, int depth, unsigned steps, uint64_t *total);

static void child_run(const struct child *child)
{
    uint64_t seed = child->seed, value = seed;
    for (enum kind kind = IN; kind <= INOUT; kind++)
        for (int i = 0; i < child->counts[kind]; i++) value = mix(value, *child->cells[kind][i]);
    if (child->depth && roll(&seed, 3) == 0)
        value += parent_run(seed, child->depth - 1, roll(&(uint64_t){seed}, 10), child->total);
    if (roll(&seed, 200) == 0) usleep(1);
    for (int i = 0; i < child->counts[INOUT]; i++) *child->cells[INOUT][i] = value + (uint64_t)i;
    for (int i = 0; i < child->counts[MUTEXINOUTSET]; i++) {
        volatile uint64_t *cell = child->cells[MUTEXINOUTSET][i], before = *cell;
        if (roll(&seed, 100) == 0) usleep(1);
        *cell = before + value;
    }
    for (int i = 0; i < child->counts[INOUTSET]; i++) add(child->cells[INOUTSET][i], value);
    add(child->total, value);
}

static struct child child_choose(struct parent *parent)
{
    struct child child = {.seed = mix(parent->seed, 2), .total = parent->total, .depth = parent->depth};
    for (unsigned left = roll(&parent->seed, 4); left; left--) {
        enum kind kind = roll(&parent->seed, __GNUC__ >= 13 ? KINDS : INOUTSET);
        uint64_t *cell = &parent->cells[roll(&parent->seed, CELLS)];
        /* The order within a set is free, so its members cannot also read the cell. */
        bool clashes = false;
        for (enum kind other = IN; other < KINDS; other++)
            for (int i = 0; i < child.counts[other]; i++)
                clashes |= child.cells[other][i] == cell && other != kind && (other > INOUT || kind > INOUT);
        if (!clashes && child.counts[kind] < 2) child.cells[kind][child.counts[kind]++] = cell;
    }
    return child;
}

#define PRAGMA(text) _Pragma(#text)
#define TASK(clauses) PRAGMA(omp task clauses)
#define EACH(kind, name) depend(iterator(i = 0 : child.counts[kind]), name : child.cells[kind][i][0])
#if __GNUC__ >= 13
#define DEPENDENCES \
    EACH(IN, in) EACH(INOUT, inout) EACH(MUTEXINOUTSET, mutexinoutset) EACH(INOUTSET, inoutset)
#else
#define DEPENDENCES EACH(IN, in) EACH(INOUT, inout) EACH(MUTEXINOUTSET, mutexinoutset)
#endif

static void child_create(struct parent *parent)
{
    struct child child = child_choose(parent);
    unsigned form = roll(&parent->seed, 20);
    omp_event_handle_t event = 0;
    if (form == 0) {
        TASK(DEPENDENCES detach(event))
        {
            omp_fulfill_event(event);
            child_run(&child);
        }
#if __GNUC__ >= 13
    } else if (form == 1 && is_on_weft()) { /* libgomp loses some of these dependences */
        TASK(depend(inout : omp_all_memory))
        child_run(&child);
#endif
    } else if (!child.counts[IN] && !child.counts[INOUT] && !child.counts[MUTEXINOUTSET] &&
               !child.counts[INOUTSET]) {
        /* It has scalars alone, so the compiler gives it no copy function. */
        uint64_t seed = child.seed, *total = child.total;
        int depth = child.depth;
        TASK(if (form != 2) untied)
        child_run(&(struct child){.seed = seed, .total = total, .depth = depth});
    } else {
        TASK(DEPENDENCES if (form != 2) final(form == 3) priority(priority_if_safe(form < 7 ? (int)form : 0)))
        child_run(&child);
    }
}

static void parent_step(struct parent *parent, unsigned rarity)
{
    uint64_t *cell = &parent->cells[roll(&parent->seed, CELLS)], *outer = parent->total, total = 0;
    uint64_t seed = parent->seed;
    switch (roll(&parent->seed, rarity)) {
    case 0: {
#pragma omp taskwait
        for (int i = 0; i < CELLS; i++) parent->seen = mix(parent->seen, parent->cells[i]);
    } break;
    case 1: {
#pragma omp taskwait depend(in : cell[0])
        parent->seen = mix(parent->seen, *cell);
    } break;
    case 2: {
#pragma omp taskwait depend(inout : cell[0])
        *cell = mix(*cell, seed);
    } break;
    case 3:
        parent->total = &total;
#pragma omp taskgroup
        for (unsigned left = roll(&parent->seed, 6); left; left--) parent_step(parent, rarity);
        parent->total = outer;
        break;
    case 4: {
        int depth = parent->depth / 2;
#pragma omp taskloop reduction(+ : total) grainsize(1 + seed % 3)
        for (uint64_t i = 0; i < seed % 7; i++) {
            child_run(&(struct child){.seed = mix(seed, i), .total = outer, .depth = depth});
            total += mix(i, seed);
        }
    } break;
    default:
        child_create(parent);
    }
    parent->seen = mix(parent->seen, total);
}

static uint64_t parent_run(uint64_t seed, int depth, unsigned steps, uint64_t *total)
{
    size_t end = __atomic_add_fetch(&arena_used, CELLS, __ATOMIC_RELAXED);
    require(end <= MOST_CELLS);
    struct parent parent = {seed, 0, &arena[end - CELLS], total, depth};
    for (int i = 0; i < CELLS; i++) parent.cells[i] = 0;
    /* Some parents never wait. */
    unsigned rarity = roll(&parent.seed, 2) ? 20 : 20000;
    while (steps--) parent_step(&parent, rarity);
    return parent.seen;
}

uint64_t program_run(uint64_t seed, const struct shape *shape)
{
    uint64_t total = 0;
    arena_used = 0;
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < shape->roots; i++)
        add(&total, parent_run(mix(seed, (uint64_t)i), shape->depth, shape->steps, &total));
    return total;
}
