/* WEFT_EACH: a task for every piece, at a cost to each rank that does not grow with the job. */
#include "task.h"

#include <stdlib.h>
#include <string.h>

struct sweep {
    weft_kernel *kernel;
    const weft_item *items;
    weft_item *numbered; /* the same, with a number for WEFT_EACH */
    size_t count, pieces;
    /* In each dimension, that of the array whose halo reaches furthest. */
    const struct axis *axes[3];
    int status;
};

static bool item_names_each(const weft_item *item)
{
    return item->tag.kind == WEFT_ITEM_PIECE && item->as.piece.array && item->size == 1 &&
           item->as.piece.index[0] == WEFT_EACH;
}

bool items_name_each(const weft_item *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (item_names_each(&items[i])) return true;
    return false;
}

static void sweep_note(const struct sweep *self)
{
    call_note(CALL_EACH);
    for (const weft_item *item = self->items; item != self->items + self->count; item++) {
        struct use use = {.number = WEFT_EACH};
        if (item->tag.kind != WEFT_ITEM_PIECE || !(item_names_each(item) || use_of_item(item, &use)))
            continue;
        call_note(item->as.piece.array->identity + 4 * (uint64_t)item->tag.mode + item->tag.type);
        call_note(use.number);
    }
}

static bool arrays_are_alike(const weft_array *a, const weft_array *b)
{
    for (int d = 0; d < 3; d++)
        if (a->axes[d].count != b->axes[d].count || a->layout.grid[d] != b->layout.grid[d]) return false;
    return a->layout.spread == b->layout.spread;
}

/* Returns whether each task runs on the owner of its pieces, and concerns only the ranks near them. */
static bool sweep_survey(struct sweep *self)
{
    const weft_array *first = NULL;
    size_t fewest = SIZE_MAX;
    bool is_local = true;
    for (const weft_item *item = self->items; item != self->items + self->count; item++) {
        if (item->tag.kind != WEFT_ITEM_PIECE) continue;
        const weft_array *array = item->as.piece.array;
        bool each = item_names_each(item);
        if (each && array->pieces > self->pieces) self->pieces = array->pieces;
        if (each && array->pieces < fewest) fewest = array->pieces;
        if (!each && !use_of_item(item, &(struct use){0})) {
            is_local = false;
        } else if (item->tag.type == PIECE_INFO || array_is_replicated(array)) {
            is_local &= item->tag.mode == WEFT_IN;
        } else {
            if (!first) first = array;
            is_local &= each && arrays_are_alike(array, first);
            for (int d = 0; d < 3; d++)
                if (!self->axes[d] || array->axes[d].reach > self->axes[d]->reach)
                    self->axes[d] = &array->axes[d];
        }
    }
    return is_local && first && fewest == self->pieces;
}

static void sweep_visit(struct sweep *self, size_t number)
{
    for (size_t i = 0; i < self->count; i++)
        if (item_names_each(&self->items[i])) self->numbered[i].as.piece.index[0] = number;
    keep_first(&self->status, task_submit(self->kernel, self->numbered, self->count, false));
}

static void sweep_visit_near(struct sweep *self, int d, size_t outer)
{
    const struct axis *axis = self->axes[d];
    axis_each_near (i, axis) {
        if (d)
            sweep_visit_near(self, d - 1, outer * axis->count + i);
        else
            sweep_visit(self, outer * axis->count + i);
    }
}

/* This rank may hold copies of pieces that it has passed over. */
static void sweep_outdate_far(const struct sweep *self, weft_array *array)
{
    spreads_each (number, array) {
        struct use use = use_of_number(array, number);
        for (int d = 0; d < 3; d++)
            if (self->axes[d]->stripes[use.index[d]].next_near != use.index[d]) spread_outdate(array, number);
    }
}

int each_submit(weft_kernel *kernel, const weft_item *items, size_t count)
{
    weft_item few[FEW_ITEMS];
    struct sweep self = {kernel, items, count <= FEW_ITEMS ? few : calloc(count, sizeof *items),
                         .count = count};
    if (!self.numbered) return items_refuse(count);
    memcpy(self.numbered, items, count * sizeof *items);
    sweep_note(&self);
    if (sweep_survey(&self)) {
        sweep_visit_near(&self, 2, 0);
        for (size_t i = 0; i < count; i++)
            if (item_names_each(&items[i]) && items[i].tag.mode != WEFT_IN)
                sweep_outdate_far(&self, items[i].as.piece.array);
    } else {
        for (size_t number = 0; number < self.pieces; number++) sweep_visit(&self, number);
    }
    call_end();
    if (self.numbered != few) free(self.numbered);
    return self.status;
}
