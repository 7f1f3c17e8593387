/* Random choices: of a phase's style, of regions, and of tasks. */
#ifndef PROPERTY_DRAW_H
#define PROPERTY_DRAW_H

#include "model.h"

enum { MAX_POOL = 64 };

/* How a stretch of a program behaves. Chances are in thousandths. */
typedef struct style {
    enum pace pace;
    uint8_t modes[8], ranks[4]; /* drawn from uniformly */
    uint32_t max_accesses, max_run, max_rows;
    uint32_t element, ld; /* what most regions share, so that tiles interleave */
    uint32_t odd, repeat; /* chances of a region unlike the others, and of one from the pool */
    uint32_t extras, stall, fault, nest, portable, priority, sync, graphs;
    bool in_place; /* devices hand aligned lines to each other */
    uint32_t pool_size;
    region pool[MAX_POOL];
} style;

typedef struct generator {
    program *program;
    limits limit;
    uint64_t random;
    bool faulty, marathon, records;
    bool roams;         /* no task is tied to one device, so after a loss only poison can fail its waits */
    uint32_t last_wait; /* the top level's */
    uint32_t discount;  /* steps that do not count towards the program's length */
    style style;
} generator;

/* The memory that a list of steps may use: regions whose mode is the most that they allow. */
typedef struct territory {
    region windows[MAX_ACCESSES + 1];
    int count, depth;
} territory;

uint32_t draw_below(generator *g, uint32_t bound);
bool draw_chance(generator *g, uint32_t thousandths);
#define draw_among(g, ...) \
    ((const uint32_t[]){__VA_ARGS__}[draw_below(g, sizeof(const uint32_t[]){__VA_ARGS__} / sizeof(uint32_t))])

region region_of_bytes(space *s, uint32_t offset, uint32_t bytes, enum weft_mode mode);

void draw_style(generator *g);
/* Changes the style to many tasks in one mode on few regions, with no writer. Their edges go through joins.
 */
void draw_crowd(generator *g);
/* Returns a part of a window, with that window's mode. */
region draw_region(generator *g, const territory *where);
/* Fills in a task, all but its children. */
void draw_task(generator *g, const territory *where, step *task);
/* The same for one that is recorded, and so must suit any state of the bytes. */
void draw_recorded_task(generator *g, const territory *where, step *task);

#endif
