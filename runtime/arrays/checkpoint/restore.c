/* Finding the newest whole checkpoint, and reading this rank's pieces from it, however they were cut then.
 * It is read twice, so that nothing is overwritten until all ranks have found their parts sound. */
#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The worst of the ranks' counts. */
enum verdict { SOUND, DAMAGED, UNUSABLE };

struct reading {
    const char *folder;
    const weft_item *items;
    size_t count;
    int64_t number;
    bool loads;
    uint64_t ranks; /* that wrote it */
    int file;
    store_path path;
    char cause[PATH_MAX + 300];
};

__attribute__((format(printf, 3, 4))) static enum verdict blame(struct reading *self, enum verdict verdict,
                                                                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)snprintf(self->cause, PATH_MAX + 2, "%s: ", self->path);
    vsnprintf(self->cause + length, sizeof self->cause - length, format, arguments);
    va_end(arguments);
    return verdict;
}

/* An older checkpoint is no answer to a lack of memory or permission. */
static enum verdict blame_errno(struct reading *self)
{
    if (errno == ENODATA) return blame(self, DAMAGED, "it is cut short");
    return blame(self, errno == ENOENT || errno == ENOTDIR || errno == EIO ? DAMAGED : UNUSABLE, "%s",
                 strerror(errno));
}

/* Copies what the record has of a piece that is kept here. */
static void piece_load(const struct use *use, const struct store_record *record, char *data)
{
    struct slab slab = piece_slab(use);
    size_t from[3], to[3], size[3], whole[3];
    for (int d = 0; d < 3; d++) {
        size_t start = slab.origin[d] > record->origin[d] ? slab.origin[d] : record->origin[d];
        size_t end = slab.origin[d] + slab.size[d], record_end = record->origin[d] + record->size[d];
        from[d] = start - record->origin[d];
        to[d] = start - slab.origin[d];
        size[d] = (end < record_end ? end : record_end) - start;
        whole[d] = record->size[d];
    }
    struct box source = box_part(box_packed(data, use->array->layout.element, whole), from, size);
    struct box target = box_part(piece_box(use), to, size);
    box_copy(&source, &target);
}

/* Returns whether the record meets a piece that is kept here. With `data`, it loads them. */
static bool pieces_visit(struct use *use, int d, const struct store_record *record, char *data)
{
    const struct axis *axis = &use->array->axes[d];
    size_t piece = use->array->layout.piece[d];
    bool any = false;
    for (size_t i = record->origin[d] / piece; i * piece < record->origin[d] + record->size[d]; i++) {
        if (axis->stripes[i].owner != axis->mine && !array_is_replicated(use->array)) continue;
        use->index[d] = i;
        any |= d == 0 || pieces_visit(use, d - 1, record, data);
        if (d > 0 || !data) continue;
        use_locate(use);
        piece_load(use, record, data);
    }
    return any;
}

static enum verdict record_read(struct reading *self, struct store_head *head,
                                const struct store_record *record)
{
    if (record->entry >= head->entry_count) return blame(self, DAMAGED, "a record has no entry");
    const struct store_entry *entry = &store_entries(head)[record->entry];
    for (int d = 0; d < 3; d++)
        if (record->origin[d] > entry->size[d] || record->size[d] > entry->size[d] - record->origin[d])
            return blame(self, DAMAGED, "a record lies outside its array");
    const weft_item *item = &self->items[record->entry];
    struct use use = {.array = item->tag.kind == WEFT_ITEM_PIECE ? item->as.piece.array : NULL};
    size_t bytes = entry->element * record->size[0] * record->size[1] * record->size[2];
    if (bytes == 0 || (use.array && !pieces_visit(&use, 2, record, NULL))) return SOUND;

    enum verdict verdict = SOUND;
    char *data = malloc(bytes);
    if (!data || !store_transfer(self->file, data, bytes, record->offset, false)) {
        verdict = blame_errno(self);
    } else if (store_sum(data, bytes) != record->sum) {
        verdict = blame(self, DAMAGED, "item %zu does not match its checksum", (size_t)record->entry + 1);
    } else if (self->loads && use.array) {
        pieces_visit(&use, 2, record, data);
    } else if (self->loads) {
        memcpy((char *)item->as.box.p + record->origin[0], data, bytes);
    }
    free(data);
    return verdict;
}

static enum verdict table_read(struct reading *self, struct store_head *head, uint64_t rank)
{
    if (!store_transfer(self->file, head, store_table_bytes(head), 0, false)) return blame_errno(self);
    if (store_table_sum(head) != head->sum)
        return blame(self, DAMAGED, "its table does not match its checksum");
    if (rank == 0) self->ranks = head->ranks;
    if (head->rank != rank || head->ranks != self->ranks) return blame(self, DAMAGED, "it belongs elsewhere");
    if (head->entry_count != self->count)
        return blame(self, UNUSABLE, "it has %zu items, and the program asks for %zu",
                     (size_t)head->entry_count, self->count);
    for (size_t i = 0; i < self->count; i++) {
        struct store_entry wanted, found = store_entries(head)[i];
        store_describe(&self->items[i], false, &wanted);
        if (memcmp(&wanted, &found, sizeof found) != 0)
            return blame(self, UNUSABLE,
                         "item %zu has %zu x %zu x %zu elements of %zu bytes, and the program's has %zu x "
                         "%zu x %zu of %zu",
                         i + 1, found.size[0], found.size[1], found.size[2], found.element, wanted.size[0],
                         wanted.size[1], wanted.size[2], wanted.element);
    }
    enum verdict verdict = SOUND;
    for (size_t i = 0; i < head->record_count && verdict == SOUND; i++)
        verdict = record_read(self, head, &store_records(head)[i]);
    return verdict;
}

static enum verdict file_read(struct reading *self, uint64_t rank)
{
    struct store_head head;
    struct stat status;
    if (fstat(self->file, &status) != 0 || !store_transfer(self->file, &head, sizeof head, 0, false))
        return blame_errno(self);
    if (memcmp(head.magic, STORE_MAGIC, sizeof head.magic) != 0 || head.version != ~head.inverse_version)
        return blame(self, DAMAGED, "it does not begin as a checkpoint does");
    if (head.version != STORE_VERSION)
        return blame(self, UNUSABLE, "it has version %u of the format, and this Weft reads version %u",
                     head.version, STORE_VERSION);
    uint64_t size = (uint64_t)status.st_size;
    if (head.entry_count > size || head.record_count > size || store_table_bytes(&head) > size)
        return blame(self, DAMAGED, "it is cut short");
    struct store_head *table = malloc(store_table_bytes(&head));
    if (!table) return blame_errno(self);
    *table = head;
    enum verdict verdict = table_read(self, table, rank);
    free(table);
    return verdict;
}

static enum verdict checkpoint_read(struct reading *self, bool loads)
{
    enum verdict verdict = SOUND;
    self->loads = loads;
    self->ranks = 1;
    for (uint64_t rank = 0; rank < self->ranks && verdict == SOUND; rank++) {
        self->file = open(store_name(self->path, self->folder, STORE_WHOLE, self->number, (long)rank),
                          O_RDONLY | O_CLOEXEC);
        if (self->file < 0) return blame_errno(self);
        verdict = file_read(self, rank);
        close(self->file);
    }
    return verdict;
}

/* INT64_MAX if the ranks could not agree. */
static int64_t greatest(int64_t value)
{
    weft_allreduce(weft_inout(&value, 1), &weft_max_i64);
    return weft_wait() == 0 ? value : INT64_MAX;
}

static int give_up(const struct reading *self, const char *what)
{
    return weft_refuse(NULL, 0, WEFT_EINVAL, "cannot restore from \"%s\": %s%s", self->folder, what,
                       self->cause[0] ? self->cause : "another rank found the fault");
}

static int checkpoint_load(struct reading *self)
{
    self->cause[0] = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i].tag.kind == WEFT_ITEM_PIECE)
            weft_array_wait(self->items[i].as.piece.array, WEFT_INOUT);
    store_prefix partial;
    if (group.rank == 0) store_prune(self->folder, store_partial(partial), INT64_MAX);
    return greatest(checkpoint_read(self, true)) == SOUND ? 1
                                                          : give_up(self, "it changed while it was read: ");
}

int weft_checkpoint_restore_items(const char *folder, const weft_item *items, size_t count)
{
    struct reading self = {.folder = folder, .items = items, .count = count - 1, .number = INT64_MAX};
    int status = store_check_call(folder, items, self.count, false);
    if (status) return status;
    if (weft_wait() != 0) snprintf(self.cause, sizeof self.cause, "%s", weft_error());
    if (greatest(self.cause[0] != 0) != 0) return give_up(&self, "an earlier task failed: ");

    for (bool any = false;; any = true) {
        int64_t newest = store_newest(folder, STORE_WHOLE, self.number);
        if (newest < 0) snprintf(self.cause, sizeof self.cause, "%s", strerror(errno));
        self.number = greatest(newest < 0 ? INT64_MAX : newest);
        if (self.number == INT64_MAX) return give_up(&self, "");
        if (self.number == 0) return any ? give_up(&self, "no checkpoint there is whole: ") : 0;

        self.cause[0] = 0;
        enum verdict own = checkpoint_read(&self, false);
        int64_t verdict = greatest(own);
        if (verdict == SOUND) return checkpoint_load(&self);
        if (verdict != DAMAGED) return give_up(&self, "");
        if (own == DAMAGED)
            fprintf(stderr, "weft: warning: passing over a damaged checkpoint: %s\n", self.cause);
    }
}
