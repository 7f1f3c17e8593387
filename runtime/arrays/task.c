/* Tasks on pieces: who runs them, and what moves before and after. */
#include "task.h"

#include "recorded.h"
#include <stdio.h>
#include <stdlib.h>

struct submission {
    weft_kernel *kernel;
    const weft_item *items, *site;
    size_t count, use_count;
    struct use *uses;         /* of the pieces that exist */
    weft_item *bound;         /* the items, with memory in place of pieces */
    weft_piece *infos;        /* for each use, if it is one */
    const weft_item *missing; /* a piece that does not exist */
    uint64_t digest;          /* of the pieces */
    int runner;
};

static uint64_t digest_add(uint64_t digest, const weft_item *piece, size_t number)
{
    uint64_t use = (4 * number + piece->tag.mode) * 2 + piece->tag.type;
    return digest * UINT64_C(0x100000001b3) + (piece->as.piece.array->identity ^ use);
}

/* Nearly all tasks of a large job end here. Returns their digest, or 0 if one may concern this rank. */
static uint64_t digest_if_far(const weft_item *items, size_t count)
{
    uint64_t digest = 0;
    bool runs_elsewhere = false;
    for (const weft_item *item = items; item != items + count; item++) {
        if (item->tag.kind != WEFT_ITEM_PIECE) continue;
        size_t number = number_of_item(item);
        if (number == SIZE_MAX) return 0;
        if (item->tag.type == PIECE_INFO) continue;
        bool replicated = array_is_replicated(item->as.piece.array);
        if (replicated ? item->tag.mode != WEFT_IN : item->as.piece.array->concerns[number]) return 0;
        runs_elsewhere |= !replicated;
        digest = digest_add(digest, item, number);
    }
    return runs_elsewhere ? digest : 0;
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
        if (use->is_info) continue;
        self->digest = digest_add(self->digest, item, use->number);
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
        if (use->mode == WEFT_OUT || use->is_info || (!use->halo && use_is_at_home(use, self->runner)))
            continue;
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
        } else if (use->is_info) {
            weft_piece *info = &self->infos[use - self->uses];
            *info = piece_describe(use++);
            *end++ = weft_value_(info, sizeof *info, _Alignof(weft_piece), WEFT_TYPE_OTHER);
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

static bool runs_here(const struct submission *self)
{
    return self->runner == group.rank || self->runner == WEFT_EVERY_RANK;
}

static int submission_run(struct submission *self, bool is_call)
{
    submission_scan(self);
    if (self->missing && items_name_each(self->items, self->count))
        return each_submit(self->kernel, self->items, self->count);
    is_call &= self->digest != 0;
    if (is_call) call_note(self->digest);
    int status = inputs_fetch(self);
    if (runs_here(self)) {
        keep_first(&status, run_here(self));
    } else if (self->missing) {
        status = missing_refuse(self, 0);
    }
    keep_first(&status, outputs_settle(self));
    if (is_call) call_end();
    return status;
}

__attribute__((noinline)) int task_submit(weft_kernel *kernel, const weft_item *items, size_t count,
                                          bool is_call)
{
    static const weft_item nowhere = {.tag.kind = WEFT_ITEM_SITE, .as.site.file = "(unknown)"};
    struct use uses[FEW_ITEMS];
    weft_item bound[3 * FEW_ITEMS];
    weft_piece infos[FEW_ITEMS];
    struct submission self = {.kernel = kernel,
                              .items = items,
                              .site = &nowhere,
                              .count = count,
                              .uses = uses,
                              .bound = bound,
                              .infos = infos};
    if (count <= FEW_ITEMS) return submission_run(&self, is_call);

    char *memory = calloc(count, sizeof *self.uses + 3 * sizeof *self.bound + sizeof *self.infos);
    if (!memory) return items_refuse(count);
    self.bound = (weft_item *)memory;
    self.infos = (weft_piece *)(self.bound + 3 * count);
    self.uses = (struct use *)(self.infos + count);
    int status = submission_run(&self, is_call);
    free(memory);
    return status;
}

int items_refuse(size_t count)
{
    if (group.ranks > 1) group.abandon("out of memory for the items of a task on arrays");
    return weft_refuse(NULL, 0, WEFT_ENOMEM, "out of memory for %zu items", count);
}

int weft_array_submit(weft_kernel *kernel, const weft_item *items, size_t count)
{
    if (!items) return weft_submit(kernel, items, count);
    items_touch(items, count);
    uint64_t digest = digest_if_far(items, count);
    if (digest == 0) return task_submit(kernel, items, count, true);
    call_note(digest);
    call_end();
    return 0;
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
    bool fits = self.use_count == count - 1 && self.use_count <= room;
    for (size_t i = 0; i < self.use_count; i++) fits &= !uses[i].is_info;
    if (!fits) return visit_refuse(&self, room);
    items_touch(items, count);
    if (pieces) call_note(self.digest);
    if (pieces) inputs_fetch(&self);
    if (!pieces || !runs_here(&self)) {
        outputs_settle(&self);
        call_end();
        return 0;
    }
    for (size_t i = 0; i < self.use_count; i++) {
        struct box box = piece_box(&uses[i]);
        pieces[i] = piece_describe(&uses[i]);
        pieces[i].data = box.data;
        pieces[i].ld = box.ld;
        pieces[i].plane = box.plane;
    }
    return 1;
}
