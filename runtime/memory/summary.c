/* A sequence lock. Every store releases and every load acquires, so a reader that sees a part of a change
 * also sees that the version has moved. */
#include "runtime/memory/summary.h"

#include <stdlib.h>

static uintptr_t start_of(const struct summary *summary, size_t i)
{
    return load_acquire(&summary->ranges[i].start);
}

static uintptr_t end_of(const struct summary *summary, size_t i)
{
    return load_acquire(&summary->ranges[i].end);
}

static void set_range(struct summary *summary, size_t i, uintptr_t start, uintptr_t end)
{
    store_release(&summary->ranges[i].start, start);
    store_release(&summary->ranges[i].end, end);
}

static void step_version(struct summary *summary)
{
    store_release(&summary->version, load_relaxed(&summary->version) + 1);
}

/* The first of `count` ranges that ends at `address` or later. */
static size_t first_reaching(const struct summary *summary, size_t count, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (end_of(summary, middle) < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void insert(struct summary *summary, uintptr_t start, uintptr_t end)
{
    size_t count = load_relaxed(&summary->count), first = first_reaching(summary, count, start), last = first;
    while (last < count && start_of(summary, last) <= end) last++;
    if (first == last && count == SUMMARY_RANGES) {
        bool joins_lower = first == count ||
                           (first > 0 && start - end_of(summary, first - 1) < start_of(summary, first) - end);
        first -= joins_lower;
        last = first + 1;
    }
    /* The ranges from `first` to before `last` become one with the new one. */
    if (first == last) {
        for (size_t i = count; i > first; i--)
            set_range(summary, i, start_of(summary, i - 1), end_of(summary, i - 1));
    } else {
        start = size_min(start, start_of(summary, first));
        end = size_max(end, end_of(summary, last - 1));
        for (size_t from = last, to = first + 1; from != to && from < count; from++, to++)
            set_range(summary, to, start_of(summary, from), end_of(summary, from));
    }
    set_range(summary, first, start, end);
    store_release(&summary->count, count + 1 - (last - first));
}

void summary_add(struct summary *summary, const struct shape *shape)
{
    size_t count = load_relaxed(&summary->count), at = first_reaching(summary, count, shape_end(shape));
    if (at < count && start_of(summary, at) <= shape->base) return;
    step_version(summary);
    insert(summary, shape->base, shape_end(shape));
    step_version(summary);
}

static int compare_bases(const void *left, const void *right)
{
    const struct shape *a = left, *b = right;
    return (a->base > b->base) - (a->base < b->base);
}

void summary_reset(struct summary *summary, struct shape *shapes, size_t count)
{
    if (count) qsort(shapes, count, sizeof *shapes, compare_bases); /* so that no range has to move */
    step_version(summary);
    store_release(&summary->count, 0);
    for (size_t i = 0; i < count; i++) insert(summary, shapes[i].base, shape_end(&shapes[i]));
    step_version(summary);
}

bool summary_excludes(const struct summary *summary, const struct shape *shape)
{
    uint64_t version = load_acquire(&summary->version);
    size_t count = load_acquire(&summary->count), at = first_reaching(summary, count, shape->base + 1);
    bool excludes = at == count || start_of(summary, at) >= shape_end(shape);
    return excludes && version % 2 == 0 && load_relaxed(&summary->version) == version;
}
