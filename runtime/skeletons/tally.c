#include "tally.h"

#include <string.h>

struct tally tally_create(struct run *run, size_t partials, size_t entries)
{
    const weft_pass_ *pass = run->pass;
    struct tally tally = {.entries_at =
                              (partials * pass->op.size / sizeof(struct entry) + 1) * sizeof(struct entry),
                          .entry_count = entries,
                          .op = &pass->op,
                          .is_spread = pass->shape == WEFT_BY_ROW_ || pass->shape == WEFT_BY_COLUMN_};
    tally.bytes = tally.entries_at + entries * sizeof(struct entry);
    tally.block = run_allocate(run, pass->op.size, tally.bytes);
    return tally;
}

static struct entry *entries_of(const struct tally *tally, char *block)
{
    return (struct entry *)(void *)(block + tally->entries_at);
}

void tally_note(const struct tally *tally, size_t index, struct entry entry)
{
    if (tally->block) entries_of(tally, tally->block)[index] = entry;
}

/* tally, identity, block, outcome, its length */
static void outcome_cpu(void *const *arg)
{
    const struct tally *tally = arg[0];
    const struct entry *entry = entries_of(tally, arg[2]);
    size_t size = tally->op->size;
    char *partial = arg[2], *outcome = arg[3];
    for (size_t i = 0; i < weft_arg(arg, 4, size_t); i++) memcpy(outcome + i * size, arg[1], size);
    for (const struct entry *end = entry + tally->entry_count; entry != end; entry++) {
        size_t step = tally->is_spread ? entry->length : 1;
        for (size_t i = 0; i < entry->length; i += step, partial += step * size)
            tally->op->combine(outcome + entry->slot * size, partial, step);
    }
}

/* tally, identity, block, the total of each piece, and room for three elements */
static void carries_cpu(void *const *arg)
{
    const struct tally *tally = arg[0];
    const struct entry *entries = entries_of(tally, arg[2]);
    size_t size = tally->op->size;
    char *partial = arg[2], *before = memcpy(arg[4], arg[1], size), *carry = before + size,
         *own = carry + size;
    for (size_t e = 0, slot = 0; e < tally->entry_count; e++) {
        for (; slot < entries[e].slot; slot++) tally->op->combine(before, (char *)arg[3] + slot * size, 1);
        if (e == 0 || entries[e - 1].slot != slot) memcpy(carry, before, size);
        for (size_t i = 0; i < entries[e].length; i++, partial += size) {
            memcpy(own, partial, size);
            memcpy(partial, carry, size);
            tally->op->combine(carry, own, 1);
        }
    }
}

static size_t outcome_length(const struct run *run)
{
    int shape = run->pass->shape;
    if (shape == WEFT_RUNNING_) return weft_array_pieces(run->leader);
    return shape == WEFT_TOTAL_ ? 1 : run->size[shape == WEFT_BY_ROW_];
}

void tally_close(struct run *run, const struct tally *tally)
{
    static weft_kernel outcome = {.name = "(fold)", .cpu = outcome_cpu},
                       carries = {.name = "(scan)", .cpu = carries_cpu};
    size_t length = outcome_length(run), size = tally->op->size;
    int shape = run->pass->shape;
    if (length == 0) return;
    char *data = shape == WEFT_TOTAL_ ? (char *)run->arguments[0] : run_allocate(run, size, length * size);
    struct box box = box_packed(data, size, (size_t[]){length, 1, 1});
    weft_item items[] = {weft_value(*tally),          run_value(run, 1),  weft_in(tally->block, tally->bytes),
                         box_item(&box, 1, WEFT_OUT), weft_value(length), run->site};
    size_t count = sizeof items / sizeof *items;
    run_note(run, weft_submit(&outcome, items, count));
    /* Of a scan's totals, all ranks but one hold the identity, so their order does not matter. */
    if (!run->is_everywhere)
        run_note(run, weft_allreduce_at(box_item(&box, 1, WEFT_INOUT), tally->op, run->site));
    if (shape == WEFT_TOTAL_) return;

    if (shape == WEFT_RUNNING_) {
        items[2] = weft_inout(tally->block, tally->bytes);
        items[3] = box_item(&box, 1, WEFT_IN);
        items[4] = weft_scratch(3 * size);
        run_note(run, weft_submit(&carries, items, count));
    } else {
        run_note(run, weft_array_scatter_at(run_array(run, 0), box_item(&box, 1, WEFT_IN), WEFT_EVERY_RANK,
                                            run->site));
    }
    run_release(data, length * size);
}
