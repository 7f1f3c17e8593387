/* Where an array's pieces are.
 *
 * Memory comes in slabs: boxes of whole pieces, with a halo all round. A rank has one slab for all its pieces
 * of a block or replicated array, whose inner halos are simply the neighbours. A cyclic piece, and a copy of
 * another rank's piece, has a slab of its own. */
#ifndef WEFT_ARRAYS_ARRAY_H
#define WEFT_ARRAYS_ARRAY_H

#include "group.h"
#include <stdatomic.h>

/* What all pieces with one index in one dimension share. */
struct stripe {
    int owner;      /* its term of the sum that is the owner's rank */
    uint32_t local; /* how many with that term come before it */
    /* The first index from here on that is near: this rank's, or within a halo's reach of one that is. */
    uint32_t next_near;
};

struct axis {
    size_t count, reach;    /* in pieces */
    struct stripe *stripes; /* and one more, whose `next_near` is the count */
    int mine;               /* this rank's term */
};

#define axis_each_near(i, axis)                                         \
    for (size_t(i) = (axis)->stripes[0].next_near; (i) < (axis)->count; \
         (i) = (axis)->stripes[(i) + 1].next_near)

struct weft_array {
    weft_layout layout;
    struct axis axes[3];
    size_t pieces;
    uint64_t identity;  /* the same on all ranks, and unlike any other array's */
    bool meets_devices; /* a kernel with a device version has used it */

    char *memory, *home; /* from calloc, and aligned */
    size_t memory_bytes;
    size_t local[3];         /* how many pieces this rank has along each dimension */
    size_t slab_bytes;       /* of the largest lone piece */
    struct spread **spreads; /* for each piece; NULL until it concerns this rank */
    bool *concerns;          /* for each piece: it is near, or has a spread */
    size_t newest_spread;    /* its piece's number plus 1, or 0 */

    uint64_t recording;    /* weft_recording() at its last use */
    atomic_size_t holders; /* the program until it destroys the array, and graphs */
    bool is_destroyed;
};

enum piece_form { PIECE_PLAIN, PIECE_WITH_HALO, PIECE_INFO };

/* A piece, and how an item uses it. */
struct use {
    weft_array *array;
    size_t index[3], number;
    int owner;
    enum weft_mode mode;
    bool halo, is_info;
};

/* In the array's coordinates, without the halo. */
struct slab {
    size_t origin[3], size[3];
    size_t id; /* tells apart those of one rank */
};

static inline bool array_is_replicated(const weft_array *array)
{
    return array->layout.spread == WEFT_REPLICATED;
}

static inline bool use_is_at_home(const struct use *use, int rank)
{
    return use->owner == rank || array_is_replicated(use->array);
}

static inline void use_locate(struct use *use)
{
    const struct axis *axes = use->array->axes;
    const size_t *index = use->index;
    use->number = index[0] + axes[0].count * (index[1] + axes[1].count * index[2]);
    use->owner =
        axes[0].stripes[index[0]].owner + axes[1].stripes[index[1]].owner + axes[2].stripes[index[2]].owner;
}

static inline void use_set_number(struct use *use, weft_array *array, size_t number)
{
    uint32_t across = (uint32_t)array->axes[0].count, down = (uint32_t)array->axes[1].count;
    uint32_t row = across > 1 ? (uint32_t)number / across : (uint32_t)number, plane = 0;
    if (array->axes[2].count > 1) plane = row / down;
    use->array = array;
    use->index[0] = number - (size_t)row * across;
    use->index[1] = row - plane * down;
    use->index[2] = plane;
    use_locate(use);
}

/* `number` is below the array's count. */
struct use use_of_number(weft_array *array, size_t number);

/* SIZE_MAX if the item names no piece that exists. */
static inline size_t number_of_item(const weft_item *item)
{
    const weft_array *array = item->as.piece.array;
    const size_t *index = item->as.piece.index;
    if (!array) return SIZE_MAX;
    if (item->size == 1) return index[0] < array->pieces ? index[0] : SIZE_MAX;
    const struct axis *axes = array->axes;
    bool exists = item->size == (size_t)array->layout.dimensions && index[0] < axes[0].count &&
                  index[1] < axes[1].count && index[2] < axes[2].count;
    return exists ? index[0] + axes[0].count * (index[1] + axes[1].count * index[2]) : SIZE_MAX;
}

/* False if the item names no piece that exists. */
static inline bool use_of_item(const weft_item *item, struct use *use)
{
    size_t number = number_of_item(item);
    if (number == SIZE_MAX) return false;
    if (item->size == 1) {
        use_set_number(use, item->as.piece.array, number);
    } else {
        use->array = item->as.piece.array;
        for (int d = 0; d < 3; d++) use->index[d] = item->as.piece.index[d];
        use_locate(use);
    }
    use->mode = item->tag.mode;
    use->halo = item->tag.type == PIECE_WITH_HALO;
    use->is_info = item->tag.type == PIECE_INFO;
    return true;
}

/* Refuses a call for such an item. `what` names the call, and `outputs` are poisoned. */
int piece_refuse(const weft_item *piece, const char *what, const weft_item *outputs, size_t count);

weft_piece piece_describe(const struct use *use);
/* The piece alone. */
struct slab piece_slab(const struct use *use);
/* Where `rank` keeps the piece. */
struct slab slab_on(const struct use *use, int rank);
/* This rank's memory for the slab, with its halo. It is made if need be. */
struct box slab_box(const struct use *use, const struct slab *slab);
/* The piece on this rank, with its halo if it is so used. */
struct box piece_box(const struct use *use);
/* Sets all of it to the layout's `fill`. */
void slab_fill(const weft_array *array, char *data, size_t bytes);

#endif
