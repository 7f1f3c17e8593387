#include "workloads/cell.h"

#include <err.h>
#include <string.h>

#include "support.h"
#include "workloads/kinds.h"

void cells_fill(struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) cells[i] = (struct cell){word_scramble(i), i};
}

static enum { EVEN, UNEVEN, SHIFTING } delays;

void delays_choose(const char *name)
{
    static const char *const names[] = {"even", "uneven", "shifting"};
    for (delays = EVEN; strcmp(name, names[delays]) != 0;)
        if (++delays == COUNT_OF(names)) errx(2, "delays are even, uneven or shifting, not \"%s\"", name);
}

/* Hides a number from the optimiser, at no cost. */
static inline uint64_t opaque(uint64_t number)
{
    __asm__ volatile("" : "+r"(number));
    return number;
}

/* The chain starts from the value and ends in it, and is the loop's own counter. With a separate counter
 * the processor leaves the loop early, and hides the next task or the runtime's work behind the chain. */
uint64_t value_delay(uint64_t value, long steps)
{
    if (steps == 0) return value;
    uint64_t one = opaque(1);
    uint64_t left = (uint64_t)steps + (value & opaque(0));
    while (opaque(left) != 0) left = left * one - 1;
    return value + left;
}

static inline uint64_t value_absorb(uint64_t value, const struct cell *cell)
{
    value = (value ^ value >> 29) * 0x9e3779b97f4a7c15U;
    return value + cell->value;
}

static inline void cell_update(long steps, struct cell *out, int inputs, const struct cell *const *in)
{
    uint64_t value = out->value * 5 + 1;
    for (int i = 0; i < inputs; i++) value = value_absorb(value, in[i]);
    if (delays != EVEN) {
        uint64_t task = out->number;
        for (int i = 0; i < inputs; i++) task = task << 16 | in[i]->number;
        steps = (steps << word_scramble(delays == UNEVEN ? task : value) % 8) / 32;
    }
    out->value = value_delay(value, steps);
}

#define UPDATE_DEFINE(name, inputs)                                                      \
    void name##_body(long value, void *out, const void *a, const void *b, const void *c) \
    {                                                                                    \
        cell_update(value, out, inputs, (const struct cell *[]){a, b, c});               \
    }
CELL_KINDS(UPDATE_DEFINE)
