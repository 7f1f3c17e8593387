#include "array.h"

#include "checkpoint/claim.h"
#include "layout.h"
#include "recorded.h"
#include "spread.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64 };

/* A halo may wrap round, and step over a last piece that is short. */
static void axis_find_near(struct axis *axis, size_t size, size_t piece, size_t halo)
{
    size_t count = axis->count, reach = halo > 0;
    if (count && halo > size - (count - 1) * piece) reach = divide_up(halo, piece) + 1;
    axis->reach = reach = reach < count ? reach : count;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; axis->stripes[i].owner == axis->mine && j <= 2 * reach; j++)
            axis->stripes[(i + count - reach + j) % count].next_near = true;
    for (size_t i = count + 1, next = count; i-- > 0;) {
        if (axis->stripes[i].next_near) next = i;
        axis->stripes[i].next_near = (uint32_t)next;
    }
}

static bool axis_create(weft_array *array, int d, int stride)
{
    const weft_layout *layout = &array->layout;
    struct axis *axis = &array->axes[d];
    size_t ranks = (size_t)layout->grid[d];
    axis->count = divide_up(layout->size[d], layout->piece[d]);
    axis->mine = group.rank / stride % layout->grid[d] * stride;
    if (!(axis->stripes = calloc(axis->count + 1, sizeof *axis->stripes))) return false;
    for (size_t i = 0; i < axis->count; i++) {
        bool cyclic = layout->spread == WEFT_CYCLIC;
        size_t place = cyclic ? i % ranks : i * ranks / axis->count;
        size_t local = cyclic ? i / ranks : i - divide_up(place * axis->count, ranks);
        axis->stripes[i] = (struct stripe){(int)place * stride, (uint32_t)local, 0};
        array->local[d] += axis->stripes[i].owner == axis->mine || array_is_replicated(array);
    }
    axis_find_near(axis, layout->size[d], layout->piece[d], layout->halo[d]);
    return true;
}

void slab_fill(const weft_array *array, char *data, size_t bytes)
{
    const weft_layout *layout = &array->layout;
    if (!layout->fill) memset(data, 0, bytes);
    for (size_t at = 0; layout->fill && at + layout->element <= bytes; at += layout->element)
        memcpy(data + at, layout->fill, layout->element);
}

/* A sweep over a large array would miss the TLB at every small page. This is only advice, so it may fail. */
static void pages_enlarge(char *memory, size_t bytes)
{
    enum { HUGE_PAGE = 2 << 20, FEWEST_PAGES = 16 };
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= (size_t)FEWEST_PAGES * HUGE_PAGE)
        madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/* Zeros come from calloc untouched, so that each page lands on the NUMA node that first uses it. */
static bool memory_create(weft_array *array)
{
    const weft_layout *layout = &array->layout;
    size_t slabs = array->local[0] * array->local[1] * array->local[2], whole = layout->element;
    array->slab_bytes = layout->element;
    for (int d = 0; d < 3; d++) {
        size_t length = array->local[d] * layout->piece[d];
        whole *= (length < layout->size[d] ? length : layout->size[d]) + 2 * layout->halo[d];
        array->slab_bytes *= layout->piece[d] + 2 * layout->halo[d];
    }
    array->slab_bytes = divide_up(array->slab_bytes, ALIGNMENT) * ALIGNMENT;
    if (layout->spread != WEFT_CYCLIC) slabs = slabs > 0;
    size_t each = layout->spread == WEFT_CYCLIC ? array->slab_bytes : whole;
    if ((double)slabs * (double)each > 0x1p62) return false;
    array->memory_bytes = slabs * each + ALIGNMENT;
    if (!(array->memory = calloc(array->memory_bytes, 1))) return false;
    pages_enlarge(array->memory, array->memory_bytes);
    array->home = array->memory + (-(uintptr_t)array->memory & (ALIGNMENT - 1));
    for (size_t i = 0; layout->fill && i < slabs; i++) slab_fill(array, array->home + i * each, each);
    return weft_check_keep_(array->memory, array->memory_bytes);
}

static void near_mark(weft_array *array, int d, size_t outer)
{
    axis_each_near (i, &array->axes[d]) {
        if (d)
            near_mark(array, d - 1, outer * array->axes[d].count + i);
        else
            array->concerns[outer * array->axes[d].count + i] = true;
    }
}

static bool array_fill_in(weft_array *array)
{
    weft_layout *layout = &array->layout;
    if (layout->fill) layout->fill = memcpy(array + 1, layout->fill, layout->element);
    array->pieces = 1;
    for (int d = 0, stride = 1; d < 3; stride *= layout->grid[d++]) {
        if (!axis_create(array, d, stride)) return false;
        array->pieces *= array->axes[d].count;
    }
    array->spreads = calloc(array->pieces + 1, sizeof(struct spread *));
    array->concerns = calloc(array->pieces + 1, sizeof(bool));
    if (array->concerns) near_mark(array, 2, 0);
    return array->spreads && array->concerns && memory_create(array);
}

static uint64_t layout_note(const weft_layout *layout)
{
    call_note(CALL_CREATE);
    call_note(layout->element);
    call_note(2 * layout->spread + (layout->faces_only != 0));
    for (int d = 0; d < 3; d++) {
        const size_t words[] = {layout->size[d], layout->piece[d], layout->halo[d], layout->edge[d],
                                (size_t)layout->grid[d]};
        for (size_t i = 0; i < sizeof words / sizeof *words; i++) call_note(words[i]);
    }
    call_end();
    return group.ranks > 1 ? group.ledger->digest : 0;
}

static void array_dismantle(weft_array *array)
{
    spreads_free(array);
    weft_check_keep_(array->memory, 0);
    if (array->memory) weft_release(array->memory, array->memory_bytes, free);
    for (int d = 0; d < 3; d++) free(array->axes[d].stripes);
    free(array->spreads);
    free(array->concerns);
    array->is_destroyed = true;
    array_let_go(array);
    claims_remove_user();
}

weft_array *weft_array_create(const weft_layout *wanted)
{
    if (call_forbid_recording("weft_array_create") != 0 || group_connect() != 0) return NULL;
    weft_layout layout = wanted ? *wanted : (weft_layout){0};
    const char *fault = wanted ? layout_complete(&layout, group.ranks) : "its layout is a null pointer";
    if (fault) {
        weft_refuse(NULL, 0, WEFT_EINVAL, "an array was refused: %s", fault);
        return NULL;
    }
    uint64_t identity = layout_note(&layout);
    weft_array *array = calloc(1, sizeof *array + (layout.fill ? layout.element : 0));
    if (array) *array = (weft_array){.layout = layout, .identity = identity, .holders = 1};
    if (array) claims_add_user();
    if (array && array_fill_in(array)) return array;
    if (array) array_dismantle(array);
    weft_refuse(NULL, 0, WEFT_ENOMEM, "out of memory for an array of %zu x %zu x %zu elements of %zu bytes",
                layout.size[0], layout.size[1], layout.size[2], layout.element);
    return NULL;
}

void weft_array_destroy(weft_array *array)
{
    if (array && call_forbid_recording("weft_array_destroy") == 0) array_dismantle(array);
}

const weft_layout *weft_array_layout(const weft_array *array)
{
    static const weft_layout none;
    return array ? &array->layout : &none;
}

size_t weft_array_pieces(const weft_array *array)
{
    return array ? array->pieces : 0;
}

size_t weft_array_pieces_along(const weft_array *array, int dimension)
{
    return array && dimension >= 0 && dimension < 3 ? array->axes[dimension].count : 0;
}

struct use use_of_number(weft_array *array, size_t number)
{
    struct use use = {0};
    use_set_number(&use, array, number);
    return use;
}

int piece_refuse(const weft_item *piece, const char *what, const weft_item *outputs, size_t count)
{
    const weft_array *array = piece->as.piece.array;
    const size_t *index = piece->as.piece.index;
    if (!array)
        return weft_refuse(outputs, count, WEFT_EINVAL, "%s was refused: an array is a null pointer", what);
    const struct axis *axes = array->axes;
    char indices[80];
    for (size_t d = 0, length = 0; d < piece->size; d++)
        length += (size_t)snprintf(indices + length, sizeof indices - length, d ? ", %td" : "%td",
                                   (ptrdiff_t)index[d]);
    return weft_refuse(outputs, count, WEFT_EINVAL,
                       "%s was refused: there is no piece (%s) in a %d-D array of %zu x %zu x %zu pieces",
                       what, indices, array->layout.dimensions, axes[0].count, axes[1].count, axes[2].count);
}

/* ---- Slabs ---- */

static inline void slab_span(struct slab *slab, const weft_layout *layout, int d, size_t first, size_t end)
{
    size_t limit = end * layout->piece[d];
    slab->origin[d] = first * layout->piece[d];
    slab->size[d] = (limit < layout->size[d] ? limit : layout->size[d]) - slab->origin[d];
}

struct slab piece_slab(const struct use *use)
{
    struct slab slab = {.id = use->number};
    for (int d = 0; d < 3; d++) slab_span(&slab, &use->array->layout, d, use->index[d], use->index[d] + 1);
    return slab;
}

struct slab slab_on(const struct use *use, int rank)
{
    const weft_array *array = use->array;
    if (array->layout.spread == WEFT_CYCLIC || !use_is_at_home(use, rank)) return piece_slab(use);
    struct slab slab = {.id = SIZE_MAX};
    for (int d = 0; d < 3; d++) {
        size_t first = use->index[d] - array->axes[d].stripes[use->index[d]].local,
               count = array->axes[d].count;
        size_t ranks = (size_t)array->layout.grid[d], end = first + array->local[d];
        if (rank != group.rank) end = divide_up((first * ranks / count + 1) * count, ranks);
        if (array_is_replicated(array)) first = 0, end = count;
        slab_span(&slab, &array->layout, d, first, end);
    }
    return slab;
}

struct box slab_box(const struct use *use, const struct slab *slab)
{
    const weft_array *array = use->array;
    char *data = array->home;
    if (!use_is_at_home(use, group.rank)) {
        data = spread_copy(use);
    } else if (array->layout.spread == WEFT_CYCLIC) {
        size_t local = 0;
        for (int d = 2; d >= 0; d--)
            local = local * array->local[d] + array->axes[d].stripes[use->index[d]].local;
        data += local * array->slab_bytes;
    }
    size_t size[3];
    for (int d = 0; d < 3; d++) size[d] = slab->size[d] + 2 * array->layout.halo[d];
    return box_packed(data, array->layout.element, size);
}

__attribute__((flatten)) struct box piece_box(const struct use *use)
{
    const size_t *halo = use->array->layout.halo;
    struct slab piece = piece_slab(use),
                slab = use->array->layout.spread == WEFT_CYCLIC ? piece : slab_on(use, group.rank);
    for (int d = 0; d < 3; d++) {
        piece.origin[d] += (use->halo ? 0 : halo[d]) - slab.origin[d];
        piece.size[d] += use->halo ? 2 * halo[d] : 0;
    }
    return box_part(slab_box(use, &slab), piece.origin, piece.size);
}

weft_piece piece_describe(const struct use *use)
{
    struct use plain = *use;
    plain.halo = false;
    struct box box = use_is_at_home(use, group.rank) ? piece_box(&plain) : (struct box){0};
    struct slab slab = piece_slab(use);
    weft_piece piece = {.owner = use->owner, .data = box.data, .ld = box.ld, .plane = box.plane};
    memcpy(piece.index, use->index, sizeof piece.index);
    memcpy(piece.origin, slab.origin, sizeof piece.origin);
    memcpy(piece.size, slab.size, sizeof piece.size);
    return piece;
}

weft_piece weft_array_piece_at(weft_item item)
{
    struct use use;
    return use_of_item(&item, &use) ? piece_describe(&use) : (weft_piece){.owner = -1};
}

int weft_array_wait(weft_array *array, enum weft_mode mode)
{
    if (!array)
        return weft_refuse(NULL, 0, WEFT_EINVAL, "weft_array_wait was refused: the array is a null pointer");
    if (mode == WEFT_IN) return weft_wait_on(weft_in(array->memory, array->memory_bytes));
    call_note(array->identity + CALL_CHANGE);
    call_end();
    spreads_each (number, array) spread_outdate(array, number);
    return weft_wait_on(weft_inout(array->memory, array->memory_bytes));
}
