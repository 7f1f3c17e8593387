/* Tasks on pieces: who runs them, and what moves before and after. */
#include "spread.h"

#include <stdio.h>
#include <stdlib.h>

enum { FEW_ITEMS = 16 };

struct submission {
    weft_kernel *kernel;
    const weft_item *items, *site;
    size_t count, use_count;
    struct use *uses;         /* of the pieces that exist */
    weft_item *bound;         /* the items, with memory in place of pieces */
    const weft_item *missing; /* a piece that does not exist */
    int runner;
};

static void keep_first(int *status, int later)
{
    if (*status == 0) *status = later;
}

/* The owner of a replicated piece counts last, since any rank could read that. */
static void submission_scan(struct submission *self)
{
    enum { NONE, READS_REPLICATED, READS, WRITES, WRITES_REPLICATED } strongest = NONE;
    self->runner = WEFT_EVERY_RANK;
    for (const weft_item *item = self->items, *end = item + self->count; item != end; item++) {
        if (item->tag.kind == WEFT_ITEM_SITE) self->site = item;
        if (item->tag.kind != WEFT_ITEM_PIECE) continue;
        struct use *use = &self->uses[self->use_count];
        if (!use_of_item(item, use)) {
            self->missing = item;
            continue;
        }
        self->use_count++;
        bool replicated = array_is_replicated(use->array);
        unsigned claim = use->mode == WEFT_IN ? (replicated ? READS_REPLICATED : READS)
                                              : (replicated ? WRITES_REPLICATED : WRITES);
        if (claim <= strongest) continue;
        strongest = claim;
        self->runner = claim == WRITES_REPLICATED ? WEFT_EVERY_RANK : use->owner;
    }
}

static int inputs_fetch(const struct submission *self)
{
    const weft_kernel *kernel = self->kernel;
    bool portable = !kernel || kernel->opencl || kernel->enqueue || kernel->file || kernel->version_count;
    bool everywhere = self->runner == WEFT_EVERY_RANK;
    int status = 0;
    for (const struct use *use = self->uses; use != self->uses + self->use_count; use++) {
        use->array->meets_devices |= portable;
        if (use->mode == WEFT_OUT || (!use->halo && use_is_at_home(use, self->runner))) continue;
        for (int rank = everywhere ? 0 : self->runner; rank < (everywhere ? group.ranks : self->runner + 1);
             rank++)
            keep_first(&status, spread_fetch(use, rank, self->site));
    }
    return status;
}

static int missing_refuse(const struct submission *self, size_t bound_count)
{
    char what[400];
    const char *name = self->kernel && self->kernel->name ? self->kernel->name : "(unnamed)";
    snprintf(what, sizeof what, "kernel \"%.100s\" submitted at %.250s:%ld", name, self->site->as.site.file,
             self->site->as.site.line);
    return piece_refuse(self->missing, what, self->bound, bound_count);
}

/* A piece that is contiguous goes as a plain access and its pitches as values. The kernel cannot tell, and
 * the runtime has less to do. Returns the end of the items. */
static weft_item *piece_bind(const struct use *use, bool after, weft_item *bound)
{
    struct box box = piece_box(use);
    int dimensions = use->array->layout.dimensions;
    if (after || box.ld != box.size[0] || box.plane != box.ld * box.size[1]) {
        *bound = box_item(&box, dimensions, use->mode);
        bound->tag.after = after;
        return bound + 1;
    }
    box.size[0] = box.plane * box.size[2];
    *bound++ = box_item(&box, 1, use->mode);
    if (dimensions >= 2) *bound++ = weft_value(box.ld);
    if (dimensions == 3) *bound++ = weft_value(box.plane);
    return bound;
}

static int run_here(const struct submission *self)
{
    const struct use *use = self->uses;
    weft_item *end = self->bound;
    for (const weft_item *item = self->items; item != self->items + self->count; item++) {
        if (item->tag.kind != WEFT_ITEM_PIECE || use >= self->uses + self->use_count ||
            (self->missing && !use_of_item(item, &(struct use){0}))) {
            *end++ = *item;
        } else {
            end = piece_bind(use++, item->tag.after, end);
        }
    }
    size_t count = (size_t)(end - self->bound);
    return self->missing ? missing_refuse(self, count) : weft_submit(self->kernel, self->bound, count);
}

static int outputs_settle(const struct submission *self)
{
    int status = 0;
    bool strays = false;
    for (const struct use *use = self->uses; use != self->uses + self->use_count; use++) {
        if (use->mode == WEFT_IN) continue;
        spread_outdate(use->array, use->number);
        strays |= self->runner != WEFT_EVERY_RANK && use->owner != self->runner;
    }
    for (size_t i = 0; strays && i < self->use_count; i++)
        if (self->uses[i].mode != WEFT_IN)
            keep_first(&status, spread_return(&self->uses[i], self->runner, self->site));
    return status;
}

static int submission_run(struct submission *self)
{
    submission_scan(self);
    int status = inputs_fetch(self);
    if (self->runner == group.rank || self->runner == WEFT_EVERY_RANK) {
        keep_first(&status, run_here(self));
    } else if (self->missing) {
        status = missing_refuse(self, 0);
    }
    keep_first(&status, outputs_settle(self));
    return status;
}

int weft_array_submit(weft_kernel *kernel, const weft_item *items, size_t count)
{
    static const weft_item nowhere = {.tag.kind = WEFT_ITEM_SITE, .as.site.file = "(unknown)"};
    struct use uses[FEW_ITEMS];
    weft_item bound[3 * FEW_ITEMS];
    struct submission self = {
        .kernel = kernel, .items = items, .site = &nowhere, .count = count, .uses = uses, .bound = bound};
    if (!items) return weft_submit(kernel, items, count);
    if (count <= FEW_ITEMS) return submission_run(&self);

    self.uses = calloc(count, sizeof *self.uses);
    self.bound = calloc(count, 3 * sizeof *self.bound);
    int status = self.uses && self.bound
                     ? submission_run(&self)
                     : weft_refuse(NULL, 0, WEFT_ENOMEM, "out of memory for %zu items", count);
    free(self.uses);
    free(self.bound);
    return status;
}

/* ---- Visits ---- */

static int visit_refuse(const struct submission *self, size_t room)
{
    char what[300];
    snprintf(what, sizeof what, "weft_with_pieces at %.250s:%ld", self->site->as.site.file,
             self->site->as.site.line);
    if (self->missing)
        piece_refuse(self->missing, what, NULL, 0);
    else
        weft_refuse(NULL, 0, WEFT_EINVAL,
                    "%s was refused: it takes only pieces, at most %d, and has room for %zu", what,
                    FEW_ITEMS - 1, room);
    return 0;
}

int weft_visit_(const weft_item *items, size_t count, weft_piece *pieces, size_t room)
{
    struct use uses[FEW_ITEMS];
    struct submission self = {.items = items, .site = &items[count - 1], .count = count, .uses = uses};
    if (count <= FEW_ITEMS) submission_scan(&self);
    if (self.use_count != count - 1 || self.use_count > room) return visit_refuse(&self, room);
    if (pieces) inputs_fetch(&self);
    if (!pieces || (self.runner != group.rank && self.runner != WEFT_EVERY_RANK)) {
        outputs_settle(&self);
        return 0;
    }
    for (size_t i = 0; i < self.use_count; i++) {
        struct box box = piece_box(&uses[i]);
        pieces[i] = weft_array_piece_at(items[i]);
        pieces[i].data = box.data;
        pieces[i].ld = box.ld;
        pieces[i].plane = box.plane;
    }
    return 1;
}

/* ---- Gathering and scattering ---- */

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
    struct box whole = {0};
    int status = everywhere || root == group.rank ? whole_box(array, item, gathers, site, &whole) : 0;
    bool replicated = array_is_replicated(array), to_all = gathers ? everywhere : replicated;
    for (size_t number = 0; number < array->pieces; number++) {
        struct use use = use_of_number(array, number);
        int only = gathers ? root : use.owner;
        for (int to = to_all ? 0 : only; to < (to_all ? group.ranks : only + 1); to++) {
            int from = (gathers ? replicated : everywhere) ? to : gathers ? use.owner : root;
            keep_first(&status,
                       piece_move(&use, gathers ? from : to, &whole, gathers ? to : from, gathers, site));
        }
        if (!gathers) spread_outdate(array, number);
    }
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
