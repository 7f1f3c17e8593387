/* This rank's part of a skeleton's domain, and where its operands lie there. */
#include "run.h"

#include "runtime/arrays/recorded.h"
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 128, SMALL_BYTES = 1024 };

/* malloc serves small blocks without a lock, which matters where another thread frees them. */
void *run_allocate(struct run *run, size_t element, size_t bytes)
{
    bool is_plain = bytes < SMALL_BYTES && element % (2 * _Alignof(max_align_t)) != 0;
    void *memory =
        is_plain ? malloc(bytes + 1) : aligned_alloc(ALIGNMENT, (bytes / ALIGNMENT + 1) * ALIGNMENT);
    if (!memory) run_refuse(run, WEFT_ENOMEM, "out of memory for %zu bytes", bytes);
    return memory;
}

void run_release(char *memory, size_t bytes)
{
    if (memory) weft_release_temporary(weft_in(memory, bytes), free, weft_here());
}

static struct view view_allocate(struct run *run, size_t element, const size_t size[3])
{
    return (struct view){box_packed(run_allocate(run, element, element * size_volume(size)), element, size),
                         true};
}

static void view_release(const struct view *view)
{
    if (view->is_copy) run_release(view->box.data, box_bytes(&view->box));
}

static bool layout_has_halo(const weft_layout *layout)
{
    return layout->halo[0] || layout->halo[1] || layout->halo[2];
}

/* The array's own memory if it is all here, packed, and stays as it is during the pass. */
static struct view whole_view(struct run *run, weft_array *array)
{
    static char nothing;
    const weft_layout *layout = weft_array_layout(array);
    if (size_volume(layout->size) == 0) return (struct view){box_packed(&nothing, 1, layout->size), false};
    bool is_here = layout->spread == WEFT_REPLICATED || (layout->spread == WEFT_BLOCK && weft_ranks() == 1);
    if (is_here && !layout_has_halo(layout) && !run_writes(run, array))
        return (struct view){box_packed(weft_array_piece(array, 0).data, layout->element, layout->size),
                             false};
    struct view view = view_allocate(run, layout->element, layout->size);
    run_note(run, weft_array_gather_at(
                      array, run_access(view.box.data, layout->element, size_volume(layout->size), WEFT_OUT),
                      WEFT_EVERY_RANK, run->site));
    return view;
}

static void wholes_find(struct run *run)
{
    const weft_operand_ *operands = run->pass->operands;
    for (size_t i = 0; i < run->pass->count; i++) {
        if (operands[i].form < WEFT_ALL_ || operands[i].form >= WEFT_PART_) continue;
        size_t twin = 0;
        while (twin < i && !(run->wholes[twin].box.data && run_array(run, twin) == run_array(run, i))) twin++;
        run->wholes[i] =
            twin < i ? (struct view){run->wholes[twin].box, false} : whole_view(run, run_array(run, i));
    }
}

/* Whether this rank's pieces form one box in the memory of every operand. */
static bool pieces_join(const struct run *run)
{
    const weft_layout *first = weft_array_layout(run->leader);
    for (size_t i = 0; i < run->pass->count; i++) {
        int form = run->pass->operands[i].form;
        if (form < WEFT_PART_) continue;
        const weft_layout *layout = weft_array_layout(run_array(run, i));
        if (form == WEFT_PART_ || form == WEFT_SHIFTED_ || layout->spread == WEFT_CYCLIC ||
            memcmp(layout->grid, first->grid, sizeof first->grid) != 0 ||
            (run->is_everywhere && layout->spread != WEFT_REPLICATED && weft_ranks() > 1))
            return false;
    }
    return !run->pass->is_local;
}

static weft_item piece_name(const struct run *run, size_t operand, size_t number)
{
    const weft_operand_ *about = &run->pass->operands[operand];
    weft_array *array = run_array(run, operand);
    if (!about->is_shifted)
        return weft_piece_(array, about->mode, about->form == WEFT_AROUND_, 1, number, 0, 0);
    const weft_shift_ *shift = run->arguments[operand];
    weft_piece piece = weft_array_piece(array, number);
    size_t *index = piece.index;
    long d = shift->dimension, count = (long)weft_array_pieces_along(array, (int)d);
    long moved = (long)index[d] + shift->by % count + shift->skew % count * (long)index[d == 0];
    index[d] = (size_t)((moved % count + count) % count);
    return weft_piece_(array, WEFT_IN, 0, (size_t)weft_array_layout(array)->dimensions, index[0], index[1],
                       index[2]);
}

static struct view piece_view(struct run *run, size_t operand, const weft_piece *piece)
{
    const weft_operand_ *about = &run->pass->operands[operand];
    const weft_array *array = run_array(run, operand);
    const size_t *size = piece->size;
    struct box box = {piece->data, about->size, {size[0], size[1], size[2]}, piece->ld, piece->plane};
    if (about->form == WEFT_AROUND_) {
        size_t corner[3];
        for (int d = 0; d < 3; d++) corner[d] = weft_array_layout(array)->halo[d] - about->radius[d];
        box = box_part(box, corner, size);
    }
    bool reads_afar = about->form == WEFT_PART_ || about->form == WEFT_SHIFTED_;
    if (!reads_afar || (!run_writes(run, array) && (box_is_contiguous(&box) || about->form == WEFT_SHIFTED_)))
        return (struct view){box, false};
    struct view copy = view_allocate(run, about->size, size);
    run_note(run, move_submit(&(struct move){box, copy.box, weft_rank(), weft_rank(), true}, &run->site));
    return copy;
}

static bool region_add(struct run *run, size_t number, const weft_piece *places, bool joins)
{
    weft_piece piece = weft_array_piece(run->leader, number);
    if (joins && run->region_count) {
        struct region *only = run->regions;
        for (int d = 0; d < 3; d++) only->size[d] = piece.origin[d] + piece.size[d] - only->origin[d];
        return true;
    }
    struct region region = {.number = number,
                            .views = run_allocate(run, 1, run->pass->count * sizeof(struct view))};
    if (!region.views) return false;
    memcpy(region.origin, piece.origin, sizeof region.origin);
    memcpy(region.size, piece.size, sizeof region.size);
    for (size_t i = 0; i < run->pass->count; i++)
        region.views[i] =
            run->pass->operands[i].form >= WEFT_PART_ ? piece_view(run, i, places++) : (struct view){0};
    run->regions[run->region_count++] = region;
    return true;
}

/* With no array of the domain's shape, each rank takes a band of rows. */
static void band_find(struct run *run)
{
    size_t rows = run->size[1], ranks = (size_t)weft_ranks(), rank = (size_t)weft_rank();
    size_t first = rows * rank / ranks, end = rows * (rank + 1) / ranks;
    run->regions[0] = (struct region){.origin = {0, first}, .size = {run->size[0], end - first, 1}};
    run->region_count = size_volume(run->regions[0].size) > 0;
}

bool regions_find(struct run *run)
{
    uint64_t recording = weft_recording();
    for (size_t i = 0; i < run->pass->count; i++) array_touch(run_array(run, i), recording);
    wholes_find(run);
    bool joins = pieces_join(run);
    size_t pieces = weft_array_pieces(run->leader);
    run->regions = run_allocate(run, 1, (joins || !pieces ? 1 : pieces) * sizeof *run->regions);
    bool is_whole = run->regions != NULL;
    if (is_whole && !run->leader) band_find(run);
    for (size_t number = 0; number < pieces; number++) {
        weft_item items[WEFT_MOST_IN_PIECES_ + 1];
        weft_piece places[WEFT_MOST_IN_PIECES_];
        size_t count = 0;
        for (size_t i = 0; i < run->pass->count; i++)
            if (run->pass->operands[i].form >= WEFT_PART_) items[count++] = piece_name(run, i, number);
        items[count++] = run->site;
        if (!weft_visit_(items, count, places, WEFT_MOST_IN_PIECES_)) continue;
        is_whole = is_whole && region_add(run, number, places, joins);
        weft_visit_(items, count, NULL, WEFT_MOST_IN_PIECES_);
    }
    /* The other ranks would take what this one has left undone for a result. */
    if (!is_whole && group.ranks > 1) group.abandon("out of memory for the regions of a skeleton");
    return is_whole;
}

void regions_release(struct run *run)
{
    for (size_t i = 0; i < run->pass->count; i++) {
        view_release(&run->wholes[i]);
        for (size_t r = 0; run->leader && r < run->region_count; r++) view_release(&run->regions[r].views[i]);
        /* In a shift in place, a piece may have been sent after it was noted as written. */
        weft_array *shifted = run->pass->operands[i].is_shifted ? run_array(run, i) : NULL;
        for (size_t number = 0; number < weft_array_pieces(shifted); number++)
            weft_array_forget(shifted, number);
    }
    for (size_t r = 0; r < run->region_count; r++) free(run->regions[r].views);
    free(run->regions);
}
