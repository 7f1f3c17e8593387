#include "spread.h"

#include "recorded.h"
#include <stdlib.h>
#include <string.h>

#define NO_MEMORY_FOR_NOTES "out of memory for keeping track of an array's copies"

/* Two ranks must agree on what has been sent, so a note cannot be left out. This stands in for the heap while
 * that is exhausted, and is whole again once nothing is borrowed. */
static struct {
    size_t used, borrowed;
    size_t words[1 << 13];
} reserve;

static bool spread_is_borrowed(const struct spread *spread)
{
    return (uintptr_t)spread - (uintptr_t)reserve.words < sizeof reserve.words;
}

static void spread_release(struct spread *spread)
{
    if (!spread_is_borrowed(spread))
        free(spread);
    else if (--reserve.borrowed == 0)
        reserve.used = 0;
}

static struct spread *spread_allocate(size_t capacity)
{
    size_t bytes = sizeof(struct spread) + capacity * sizeof(struct note);
    struct spread *spread = malloc(bytes);
    if (spread || group.ranks == 1) return spread;
    if (bytes > sizeof reserve.words - reserve.used) group.abandon(NO_MEMORY_FOR_NOTES);
    reserve.borrowed++;
    reserve.used += bytes;
    return (struct spread *)((char *)reserve.words + reserve.used - bytes);
}

/* It fails only in a process that is alone. */
static struct spread *spread_reserve(weft_array *array, size_t number, size_t more)
{
    struct spread *spread = array->spreads[number];
    if (spread && spread->count + more <= spread->capacity) return spread;
    size_t capacity = spread ? 2 * spread->capacity : 1;
    struct spread *larger = spread_allocate(capacity);
    if (!larger) return NULL;
    if (spread) {
        memcpy(larger, spread, sizeof *spread + spread->count * sizeof(struct note));
        spread_release(spread);
    } else {
        *larger = (struct spread){.older = array->newest_spread};
        array->newest_spread = number + 1;
        array->concerns[number] = true;
    }
    larger->capacity = capacity;
    return array->spreads[number] = larger;
}

char *spread_copy(const struct use *use)
{
    weft_array *array = use->array;
    struct spread *spread = spread_reserve(array, use->number, 0);
    if (spread && spread->copy) return spread->copy;
    if (!spread || spread->lacks_copy || !(spread->copy = aligned_alloc(64, array->slab_bytes))) {
        if (spread) spread->lacks_copy = true;
        weft_refuse(NULL, 0, WEFT_ENOMEM, "out of memory for a copy of a piece of %zu bytes",
                    array->slab_bytes);
        return NULL;
    }
    const size_t *halo = array->layout.halo;
    if (halo[0] || halo[1] || halo[2]) slab_fill(array, spread->copy, array->slab_bytes);
    return spread->copy;
}

void spreads_free(weft_array *array)
{
    while (array->newest_spread) {
        struct spread *spread = array->spreads[array->newest_spread - 1];
        array->newest_spread = spread->older;
        if (spread->copy) weft_release(spread->copy, array->slab_bytes, free);
        spread_release(spread);
    }
}

/* Returns whether it is news. */
static bool note_add(const struct use *source, const struct note *note)
{
    struct spread *spread = source->array->spreads[source->number];
    for (size_t i = spread ? spread->count : 0; i-- > 0;) {
        const struct note *old = &spread->notes[i];
        if (old->rank == note->rank && old->slab == note->slab &&
            memcmp(old->offset, note->offset, sizeof old->offset) == 0)
            return false;
    }
    if ((spread = spread_reserve(source->array, source->number, 1))) {
        spread->notes[spread->count++] = *note;
    } else {
        weft_refuse(NULL, 0, WEFT_ENOMEM, NO_MEMORY_FOR_NOTES); /* it is only copied again */
    }
    return true;
}

/* ---- Segments ---- */

/* A run of one dimension of a slab, halo included, that comes from one piece. Runs do not depend on which
 * task asks, so the boxes that they make never overlap. */
struct segment {
    ptrdiff_t start;              /* in the array's coordinates, which it may lie outside */
    size_t length, index, offset; /* where it comes from: a piece, and a place in that */
    bool has_source;
};

static ptrdiff_t modulo(ptrdiff_t x, ptrdiff_t n)
{
    return (x % n + n) % n;
}

static struct segment segment_at(const weft_layout *layout, const struct slab *slab, int d, ptrdiff_t x)
{
    ptrdiff_t size = (ptrdiff_t)layout->size[d], piece = (ptrdiff_t)layout->piece[d], source = x;
    enum weft_edge edge = layout->edge[d];
    bool outside = x < 0 || x >= size;
    if (outside && edge == WEFT_FIXED) return (struct segment){.start = x, .length = 1};
    if (outside)
        source = edge == WEFT_CLAMPED ? (x < 0 ? 0 : size - 1)
                                      : modulo(x, edge == WEFT_MIRRORED ? 2 * size : size);
    if (source >= size) source = 2 * size - 1 - source;

    ptrdiff_t index = source / piece, offset = source - index * piece, before = 0, after = 1;
    if (!outside || edge == WEFT_PERIODIC) {
        ptrdiff_t room_before = x - (ptrdiff_t)slab->origin[d] + (ptrdiff_t)layout->halo[d];
        ptrdiff_t room_after = (ptrdiff_t)(slab->size[d] + 2 * layout->halo[d]) - room_before;
        before = offset < room_before ? offset : room_before;
        after = piece - offset < size - source ? piece - offset : size - source;
        if (after > room_after) after = room_after;
    }
    return (struct segment){x - before, (size_t)(before + after), (size_t)index, (size_t)(offset - before),
                            true};
}

/* ---- Fetching ---- */

struct fetch {
    const struct use *use;
    int rank;
    const weft_item *site;
    struct slab piece, slab;
    struct segment segments[3];
};

static int fetch_box(const struct fetch *fetch)
{
    weft_array *array = fetch->use->array;
    struct use source = {.array = array};
    struct note note = {.slab = fetch->slab.id, .rank = fetch->rank};
    size_t size[3], offset[3];
    bool inside = true;
    for (int d = 0; d < 3; d++) {
        const struct segment *segment = &fetch->segments[d];
        size_t at = (size_t)segment->start - fetch->slab.origin[d];
        inside &= at < fetch->slab.size[d];
        source.index[d] = segment->index;
        note.offset[d] = at + array->layout.halo[d];
        offset[d] = segment->offset;
        size[d] = segment->length;
    }
    use_locate(&source);
    if ((inside && use_is_at_home(fetch->use, fetch->rank)) || !note_add(&source, &note)) return 0;

    struct move move = {.from_rank = array_is_replicated(array) ? fetch->rank : source.owner,
                        .to_rank = fetch->rank,
                        .may_use_device = array->meets_devices};
    if (move.from_rank == group.rank) move.from = box_part(piece_box(&source), offset, size);
    if (move.to_rank == group.rank) move.to = box_part(slab_box(fetch->use, &fetch->slab), note.offset, size);
    return move_submit(&move, fetch->site);
}

/* Goes through the dimensions from `d` down. `turns` is in how many of the others it has left the piece. */
static int fetch_from(struct fetch *fetch, int d, int turns)
{
    const weft_array *array = fetch->use->array;
    ptrdiff_t origin = (ptrdiff_t)fetch->piece.origin[d], halo = (ptrdiff_t)array->layout.halo[d];
    if (turns && array->layout.faces_only) halo = 0;
    int status = 0;
    for (ptrdiff_t x = origin - halo, end = origin + (ptrdiff_t)fetch->piece.size[d] + halo; x < end;) {
        struct segment segment = fetch->segments[d] = segment_at(&array->layout, &fetch->slab, d, x);
        x = segment.start + (ptrdiff_t)segment.length;
        if (!segment.has_source ||
            (fetch->rank != group.rank && array->axes[d].stripes[segment.index].owner != array->axes[d].mine))
            continue;
        int later = d ? fetch_from(fetch, d - 1, turns + (segment.start != origin)) : fetch_box(fetch);
        if (status == 0) status = later;
    }
    return status;
}

static struct note whole_note(const struct use *use, int rank)
{
    const size_t *halo = use->array->layout.halo;
    return (struct note){use->number, {halo[0], halo[1], halo[2]}, rank};
}

static int whole_move(const struct use *use, int from_rank, int to_rank, const weft_item *site)
{
    struct box box = piece_box(use);
    return move_submit(&(struct move){box, box, from_rank, to_rank, false}, site);
}

static bool halo_is_inside(const struct fetch *fetch)
{
    const size_t *halo = fetch->use->array->layout.halo;
    for (int d = 0; d < 3; d++) {
        size_t before = fetch->piece.origin[d] - fetch->slab.origin[d];
        if (before < halo[d] || fetch->slab.size[d] - before - fetch->piece.size[d] < halo[d]) return false;
    }
    return use_is_at_home(fetch->use, fetch->rank);
}

int spread_fetch(const struct use *use, int rank, const weft_item *site)
{
    if (use->halo) {
        if (rank != group.rank && (array_is_replicated(use->array) || !use->array->concerns[use->number]))
            return 0;
        struct fetch fetch = {
            .use = use, .rank = rank, .site = site, .piece = piece_slab(use), .slab = slab_on(use, rank)};
        return halo_is_inside(&fetch) ? 0 : fetch_from(&fetch, 2, 0);
    }
    if (use_is_at_home(use, rank) || (rank != group.rank && use->owner != group.rank)) return 0;
    struct note note = whole_note(use, rank);
    return note_add(use, &note) ? whole_move(use, use->owner, rank, site) : 0;
}

int spread_return(const struct use *use, int rank, const weft_item *site)
{
    if (use_is_at_home(use, rank) || (rank != group.rank && use->owner != group.rank)) return 0;
    struct note note = whole_note(use, rank);
    return note_add(use, &note) ? whole_move(use, rank, use->owner, site) : 0;
}

/* ---- Forgetting ---- */

static void notes_drop(struct spread *spread, const struct use *copied)
{
    size_t kept = 0;
    for (size_t i = 0; spread && i < spread->count; i++)
        if (spread->notes[i].slab != copied->number || spread->notes[i].rank == copied->owner)
            spread->notes[kept++] = spread->notes[i];
    if (spread) spread->count = kept;
}

/* The copies' halos go with them, and the notes of those are with the neighbours. */
static void neighbours_drop(const struct use *copied, struct use *source, int d)
{
    const weft_layout *layout = &copied->array->layout;
    struct slab slab = piece_slab(copied);
    ptrdiff_t origin = (ptrdiff_t)slab.origin[d], halo = (ptrdiff_t)layout->halo[d];
    for (ptrdiff_t x = origin - halo; x < origin + (ptrdiff_t)slab.size[d] + halo;) {
        struct segment segment = segment_at(layout, &slab, d, x);
        x = segment.start + (ptrdiff_t)segment.length;
        source->index[d] = segment.index;
        if (d) {
            neighbours_drop(copied, source, d - 1);
        } else {
            use_locate(source);
            notes_drop(copied->array->spreads[source->number], copied);
        }
    }
}

int weft_array_forget_at(weft_item piece)
{
    struct use use;
    if (!use_of_item(&piece, &use)) return piece_refuse(&piece, "weft_array_forget", NULL, 0);
    items_touch(&piece, 1);
    call_note(use.array->identity + CALL_FORGET);
    call_note(use.number);
    call_end();
    neighbours_drop(&use, &(struct use){.array = use.array}, 2);
    struct spread *spread = use.array->spreads[use.number];
    if (spread) spread->lacks_copy = false;
    if (!spread || !spread->copy || array_is_in_graph(use.array)) return 0;
    char *copy = spread->copy;
    spread->copy = NULL;
    return weft_release(copy, use.array->slab_bytes, free);
}
