/* A random program, with what the sequential interpreter expects of each step. */
#ifndef PROPERTY_PROGRAM_H
#define PROPERTY_PROGRAM_H

#include "mix.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <weft.h>

enum {
    MAX_ACCESSES = 48,
    MAX_SCRATCH_BYTES = 300,
    OWN_BYTES = 192,    /* of a parent's stack that its children use */
    RELEASE_BYTES = 16, /* that a release's callback overwrites with RELEASE_FILL */
    RELEASE_FILL = 0x5a,
    LINE_BYTES = 64, /* a device that shares memory uses whole, aligned lines in place */
    ELEMENT_KINDS = 7,
    PAYLOAD_KINDS = 6,
    SIGNATURE_KINDS = 3,
};

/* What the interpreter knows of a byte, beside its value. */
typedef struct mark {
    uint32_t run_start; /* the step that opened its run of commute or reduce accesses; 0 if none is open */
    bool poisoned;
} mark;

/* The program's arena, or a parent's own memory. */
typedef struct space {
    uint32_t owner; /* the parent's step; 0 for the arena */
    uint8_t *host;  /* what the real run uses */
    uint8_t *model;
    mark *marks;
} space;

typedef struct element {
    const char *name;
    uint32_t size, alignment;
    struct {
        const weft_reducer *op;
        enum effect effect;
    } reducers[2];
} element;

typedef struct region {
    space *space;
    uint32_t offset; /* in bytes */
    uint32_t nx, ny, nz, ld, plane;
    uint8_t element, rank, mode, reducer;
    bool after;
} region;

typedef struct signature {
    int count;
    uint8_t ranks[DEVICE_SLOTS];
} signature;

enum step_kind {
    STEP_TASK,
    STEP_HOST,
    STEP_RELEASE,
    STEP_WAIT,
    STEP_WAIT_ON,
    STEP_SCOPE,
    STEP_DRAIN,
    STEP_RECORD,
    STEP_RUN,
    STEP_FREE,
};
enum pace { PACE_CHEAP, PACE_BUSY, PACE_FICKLE, PACE_KINDS };
enum place { PLACE_ANY, PLACE_CPU, PLACE_OPENCL, PLACE_DEVICE_0 };
enum fault { FAULT_NONE, FAULT_FAILS, FAULT_NULL, FAULT_PITCH, FAULT_OVERFLOW, FAULT_REDUCER, FAULT_KINDS };

typedef struct step {
    enum step_kind kind;
    uint32_t id; /* counts from 1, in the order of the sequential run */
    int count;
    region *regions;
    struct program *program;
    struct step *next;
    struct step *body; /* of a parent, a scope or a recording; a run's is its repeats */

    /* Tasks */
    const signature *signature; /* NULL without a device version */
    space *own;
    enum pace pace;
    enum place place;
    enum fault fault;
    int priority, payload;
    uint32_t pause_ns, scratch_bytes;
    bool witnessed, skipped;
    uint64_t digest, witness; /* the interpreter's, and the real run's */

    /* The runtime gets only a recorded task, and the interpreter only its repeats. Each of those has its own
     * children and its own luck. The kernel finds out by its digest which one it is. */
    bool is_recorded, nests;
    struct step *original;                  /* of a repeat */
    struct step *next_repeat, *last_repeat; /* a list from the original, of those that are not skipped */
    struct step *_Atomic claimed_up_to;
    atomic_bool claimed;
    bool in_any_order; /* a repeat that no byte orders against the others, so it may stand in for one */

    /* Recordings, runs and frees */
    struct graph *graph;
    uint32_t times;

    /* Waits of all kinds */
    bool fails, through_scope;
    bool only_reads;                   /* a scope that clears no poison of the program's, even if it fails */
    const struct step *settles;        /* a wait or a drain finishes the steps from this one to itself */
    uint32_t oldest_fault, next_fault; /* only a step between these can be named in the error */

    const uint8_t *expected; /* the runs that a host step reads, packed */
    bool calls_back;         /* of a release */
} step;

typedef struct graph {
    const step *recording;
    const struct territory *where; /* it was recorded, or NULL once no further step may name it */
    uint32_t cost;                 /* of a repetition, in cheap tasks */
    bool is_spoilt;                /* by a task that is refused */
    bool is_lent;                  /* a task runs it, at a time that its recorder does not know */
    weft_graph *handle;
    struct graph *older;
} graph;

/* Who submits: one thread; one of several with an arena each; or several that take turns. */
enum company { COMPANY_ALONE, COMPANY_NEIGHBOURS, COMPANY_TURNS };

typedef struct program {
    uint64_t seed;
    enum company company;
    bool scoped;   /* it waits through scopes, which keeps its failures from its neighbours */
    bool may_lose; /* so any wait may report a lost device */
    /* One has, and cleared the poison, so the bytes are no longer the interpreter's. Only waits still run. */
    atomic_bool excused;
    atomic_ulong submitted; /* tasks, until then */
    uint32_t arena_bytes, step_count;
    space *arena;
    step *steps;
    graph *graphs; /* the newest */
    struct block *blocks;
} program;

/* What the runtime under test has, and how much work it can take. */
typedef struct limits {
    int devices;
    uint32_t steps;
    uint32_t recorders; /* how many programs in a thousand use graphs */
    bool devices_fail;  /* so every task must be free to run on the CPU */
    bool devices_lose;  /* and take the only copies of some bytes with them */
    bool checked;       /* under WEFT_CHECK, no child declares a witness, for its parent has not */
} limits;

/* elements.c */
extern const element elements[ELEMENT_KINDS];
weft_item region_item(const region *r);

/* program.c */
void *program_allocate(program *p, size_t bytes); /* zeros, which live as long as the program */
void program_free(program *p);
void program_print(const program *p, FILE *out);
/* Prints the program, the message and how to run it again, and ends the process. */
_Noreturn void step_report(const step *s, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* generate.c */
program *program_generate(uint64_t seed, enum company company, limits limit);

/* tasks.c */
extern const signature signatures[SIGNATURE_KINDS];
extern const uint32_t payload_sizes[PAYLOAD_KINDS];
void task_submit(step *task);

/* run.c */
/* Returns the step to run next. */
step *step_run(step *s);
void steps_run(step *first);
void program_run(const program *p);
/* After the last wait: checks that every repeat has run, and frees the graphs that are left. */
void program_finish(const program *p);

static inline view region_view(const region *r, uint8_t *base)
{
    static const uint8_t effects[] = {[WEFT_IN] = EFFECT_READ,
                                      [WEFT_OUT] = EFFECT_FILL,
                                      [WEFT_INOUT] = EFFECT_UPDATE,
                                      [WEFT_COMMUTE] = EFFECT_ADD};
    const element *e = &elements[r->element];
    uint32_t effect = r->mode == WEFT_REDUCE ? e->reducers[r->reducer].effect : effects[r->mode];
    return (view){base, r->ld, r->plane, {effect, e->size, r->nx, r->ny, r->nz}};
}

static inline bool region_commutes(const region *r)
{
    return r->mode == WEFT_COMMUTE || r->mode == WEFT_REDUCE;
}

static inline bool task_is_refused(const step *task)
{
    return task->fault > FAULT_FAILS;
}

static inline uint8_t payload_byte(const step *task, uint32_t i)
{
    return (uint8_t)(task->id * 7 + i);
}

#endif
