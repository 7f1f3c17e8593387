/* Gathering and scattering. */
#include "recorded.h"
#include "task.h"

/* The plain array. If it will not do, the transfers still take place, with no bytes, and so fail. */
static int whole_box(const weft_array *array, const weft_item *whole, bool gathers, const weft_item *site,
                     struct box *box)
{
    const weft_layout *layout = &array->layout;
    size_t count = layout->size[0] * layout->size[1] * layout->size[2];
    bool fits = whole->tag.kind == WEFT_ITEM_1D && whole->tag.mode != (gathers ? WEFT_IN : WEFT_OUT) &&
                whole->size * whole->as.box.nx == layout->element * count;
    *box = box_packed(fits ? (void *)whole->as.box.p : NULL, layout->element, layout->size);
    if (fits) return 0;
    return weft_refuse(whole, gathers, WEFT_EINVAL,
                       "%s at %s:%ld was refused: it takes a %s of %zu elements of %zu bytes",
                       gathers ? "weft_array_gather" : "weft_array_scatter", site->as.site.file,
                       site->as.site.line, gathers ? "weft_out" : "weft_in", count, layout->element);
}

/* Copies between the piece on `holder` and its part of the plain array on `root`. */
static int piece_move(const struct use *use, int holder, const struct box *whole, int root, bool gathers,
                      const weft_item *site)
{
    if (holder != group.rank && root != group.rank) return 0;
    struct slab slab = piece_slab(use);
    struct box part = box_part(*whole, slab.origin, slab.size),
               piece = holder == group.rank ? piece_box(use) : part;
    return move_submit(gathers ? &(struct move){piece, part, holder, root, false}
                               : &(struct move){part, piece, root, holder, false},
                       site);
}

static int whole_move(weft_array *array, const weft_item *item, int root, bool gathers, const weft_item *site)
{
    bool everywhere = root == WEFT_EVERY_RANK;
    if (!array || (!everywhere && (root < 0 || root >= group.ranks)))
        return weft_refuse(item, gathers, WEFT_EINVAL, "a gather or scatter at %s:%ld was refused: %s",
                           site->as.site.file, site->as.site.line,
                           array ? "its root is no rank" : "the array is a null pointer");
    array_touch(array, weft_recording());
    call_note(array->identity + (gathers ? CALL_GATHER : CALL_SCATTER));
    call_note((uint64_t)root);
    struct box whole = {0};
    int status = everywhere || root == group.rank ? whole_box(array, item, gathers, site, &whole) : 0;
    bool replicated = array_is_replicated(array), to_all = gathers ? everywhere : replicated;
    for (size_t number = 0; number < array->pieces; number++) {
        struct use use = use_of_number(array, number);
        int source = gathers ? use.owner : root, only = to_all ? group.rank : gathers ? root : use.owner;
        bool is_local = gathers ? replicated : everywhere,
             fans_out = to_all && !is_local && source == group.rank;
        for (int to = fans_out ? 0 : only; to < (fans_out ? group.ranks : only + 1); to++) {
            int from = is_local ? to : source;
            keep_first(&status,
                       piece_move(&use, gathers ? from : to, &whole, gathers ? to : from, gathers, site));
        }
        if (!gathers) spread_outdate(array, number);
    }
    call_end();
    return status;
}

int weft_array_gather_at(weft_array *array, weft_item out, int root, weft_item site)
{
    return whole_move(array, &out, root, true, &site);
}

int weft_array_scatter_at(weft_array *array, weft_item in, int root, weft_item site)
{
    return whole_move(array, &in, root, false, &site);
}
