/* A save as tasks: open the file, write each piece, seal the file, agree, commit. A failure anywhere skips
 * the commit. The two steps that wait for the disk run on threads of their own. */
#include "claim.h"
#include "pending.h"
#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHECKPOINTS_KEPT = 2, SAVES_AT_ONCE = 2 };

struct chore {
    weft_deferred task;
    struct save *save;
    bool (*run)(struct save *save, store_path path); /* sets errno and the path at fault, if it fails */
};

/* One block, which ends with the file's table. Tasks are ordered by their accesses to its fields. */
struct save {
    struct pending pending;
    store_path folder;
    store_prefix partial;
    int64_t number;
    struct chore seal, commit;
    struct store_file file;
    int64_t sound;
    struct store_head head;
};

static const char *cause_write(char *text, size_t size, const char *path)
{
    snprintf(text, size, "cannot save a checkpoint: %s: %s", path, strerror(errno));
    return text;
}

static void fail_at(const char *path)
{
    char text[PATH_MAX + 200];
    weft_fail("%s", cause_write(text, sizeof text, path));
}

static char *file_name(store_path path, const struct save *save, long rank)
{
    return store_name(path, save->folder, save->partial, save->number, rank);
}

static void open_cpu(void *const *arg)
{
    struct save *save = weft_arg(arg, 0, struct save *);
    store_path path;
    file_name(path, save, group.rank);
    int cause = ENOENT; /* of a folder's absence */
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        if (mkdir(path, 0777) != 0 && errno != EEXIST && cause == ENOENT) cause = errno;
    }
    if (group.rank == 0 && !folder_claim(save->folder)) {
        weft_fail("cannot save a checkpoint: another job that is still running has saved in %s",
                  save->folder);
        return;
    }
    if (group.rank == 0) store_prune_strangers(save->folder);
    if (store_open(&save->file, path, O_EXCL)) return;
    const char *culprit = errno == ENOENT && access(save->folder, W_OK) != 0 ? save->folder : path;
    if (errno == ENOENT) errno = cause;
    fail_at(culprit);
}

static void record_write(const struct save *save, struct store_record *record, void *data, size_t bytes)
{
    store_path path;
    record->sum = store_sum(data, bytes);
    int file = store_descriptor(&save->file);
    if (file < 0 || !store_transfer(file, data, bytes, record->offset, true))
        fail_at(file_name(path, save, group.rank));
}

static void write_cpu(void *const *arg)
{
    struct save *save = weft_arg(arg, 0, struct save *);
    struct store_record *record = arg[1];
    struct box box = {arg[2],
                      store_entries(&save->head)[record->entry].element,
                      {record->size[0], record->size[1], record->size[2]},
                      weft_arg(arg, 3, size_t),
                      weft_arg(arg, 4, size_t)};
    struct box packed = box_packed(arg[5], box.element, box.size);
    box_copy(&box, &packed);
    record_write(save, record, packed.data, box_bytes(&box));
}

static void write_plain_cpu(void *const *arg)
{
    struct store_record *record = arg[1];
    record_write(weft_arg(arg, 0, struct save *), record, arg[2], record->size[0]);
}

/* ---- Waiting for the disk ---- */

static bool file_seal(struct save *save, store_path path)
{
    file_name(path, save, group.rank);
    save->head.sum = store_table_sum(&save->head);
    int file = store_descriptor(&save->file);
    return file >= 0 && store_transfer(file, &save->head, store_table_bytes(&save->head), 0, true) &&
           fsync(file) == 0;
}

/* Some file systems cannot sync a folder, and need not. */
static bool folder_sync(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return false;
    int error = fsync(folder) == 0 || errno == EINVAL ? 0 : errno;
    close(folder);
    errno = error;
    return error == 0;
}

static bool folder_commit(struct save *save, store_path path)
{
    store_path whole;
    if (group.rank != 0) return true;
    for (int rank = 0; rank < group.ranks; rank++)
        if (access(file_name(path, save, rank), F_OK) != 0) return false;
    int64_t newest = store_newest(save->folder, STORE_WHOLE, INT64_MAX);
    file_name(path, save, NO_RANK);
    if (newest < 0 || !folder_sync(path) ||
        rename(path, store_name(whole, save->folder, STORE_WHOLE, newest + 1, NO_RANK)) != 0 ||
        !folder_sync(save->folder))
        return false;
    store_prune(save->folder, STORE_WHOLE, newest + 2 - CHECKPOINTS_KEPT);
    store_prune(save->folder, save->partial, save->number);
    return true;
}

static void *chore_main(void *data)
{
    struct chore *chore = data;
    store_path path;
    char text[PATH_MAX + 200];
    weft_complete(&chore->task, chore->run(chore->save, path) ? NULL : cause_write(text, sizeof text, path));
    return NULL;
}

/* The thread takes no signal that is meant for the program. */
static bool chore_thread_start(weft_deferred *task)
{
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, chore_main, task) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_detach(thread);
    return started;
}

static void chore_start(weft_deferred *task, const char *failure)
{
    if (failure) {
        weft_complete(task, failure);
    } else if (!chore_thread_start(task)) {
        weft_complete(task, "cannot save a checkpoint: a thread could not start");
    }
}

static void save_free(void *data)
{
    struct save *save = data;
    pending_remove(&save->pending);
    claims_remove_user();
    store_close(&save->file);
    free(save);
}

/* ---- Submitting ---- */

static bool is_saved_here(weft_array *array, size_t number)
{
    return use_of_number(array, number).owner == group.rank;
}

static struct save *save_create(const char *folder, const weft_item *items, size_t count)
{
    static int64_t saves;
    struct store_head head = {.version = STORE_VERSION,
                              .inverse_version = ~STORE_VERSION,
                              .rank = (uint64_t)group.rank,
                              .ranks = (uint64_t)group.ranks,
                              .entry_count = count};
    memcpy(head.magic, STORE_MAGIC, sizeof head.magic);
    for (const weft_item *item = items; item != items + count; item++) {
        weft_array *array = item->tag.kind == WEFT_ITEM_PIECE ? item->as.piece.array : NULL;
        head.record_count += !array && group.rank == 0;
        for (size_t number = 0; number < weft_array_pieces(array); number++)
            head.record_count += is_saved_here(array, number);
    }
    saves++;
    struct save *save = malloc(offsetof(struct save, head) + store_table_bytes(&head));
    if (!save) return NULL;
    *save = (struct save){.number = saves,
                          .seal = {{.start = chore_start}, save, file_seal},
                          .commit = {{.start = chore_start}, save, folder_commit},
                          .file.number = -1,
                          .head = head};
    snprintf(save->folder, sizeof save->folder, "%s", folder);
    store_partial(save->partial);
    claims_add_user();
    for (size_t i = 0; i < count; i++) store_describe(&items[i], true, &store_entries(&save->head)[i]);
    return save;
}

/* A program may exit right after a save, which then goes on while its variables and the drivers are
 * destroyed. So before a save returns, plain items are copied, and the pieces are final and on the host.
 * Bytes whose wait fails are poisoned, and their write is skipped. */

static void plain_submit(struct save *save, struct store_record *record, weft_item plain, weft_item site)
{
    static weft_kernel kernel = {.name = "(checkpoint write)", .cpu = write_plain_cpu};
    size_t bytes = record->size[0];
    bool is_access = plain.tag.kind == WEFT_ITEM_1D;
    if (is_access) plain.tag.mode = WEFT_IN;
    char *copy = is_access && bytes && weft_wait_on(plain) == 0 ? malloc(bytes) : NULL;
    if (copy) plain.as.box.p = memcpy(copy, plain.as.box.p, bytes);
    weft_submit(&kernel,
                (weft_item[]){weft_value(save), weft_inout(record, 1), plain,
                              weft_after(weft_in(&save->file, 1)), site},
                5);
    if (copy) weft_release(copy, bytes, free);
    if (is_access && !copy) weft_wait_on(weft_after(weft_in(record, 1)));
}

static void pieces_await(const weft_item *items, size_t count)
{
    for (const weft_item *item = items; item != items + count; item++) {
        weft_array *array = item->tag.kind == WEFT_ITEM_PIECE ? item->as.piece.array : NULL;
        for (size_t number = 0; number < weft_array_pieces(array); number++) {
            if (!is_saved_here(array, number)) continue;
            struct use use = use_of_number(array, number);
            struct box box = piece_box(&use);
            weft_wait_on(box_item(&box, 3, WEFT_IN));
        }
    }
}

static void records_submit(struct save *save, const weft_item *items, size_t count)
{
    static weft_kernel piece_kernel = {.name = "(checkpoint write)", .cpu = write_cpu};
    struct store_record *record = store_records(&save->head);
    uint64_t offset = store_table_bytes(&save->head);
    const weft_item opened = weft_after(weft_in(&save->file, 1)), self = weft_value(save);
    for (size_t i = 0; i < count; i++) {
        weft_array *array = items[i].tag.kind == WEFT_ITEM_PIECE ? items[i].as.piece.array : NULL;
        if (!array && group.rank == 0) {
            *record = (struct store_record){i, {0}, {store_entries(&save->head)[i].size[0], 1, 1}, offset, 0};
            offset += record->size[0];
            plain_submit(save, record++, items[i], items[count]);
        }
        for (size_t number = 0; number < weft_array_pieces(array); number++) {
            if (!is_saved_here(array, number)) continue;
            struct use use = use_of_number(array, number);
            struct slab slab = piece_slab(&use);
            struct box box = piece_box(&use);
            *record = (struct store_record){i,
                                            {slab.origin[0], slab.origin[1], slab.origin[2]},
                                            {slab.size[0], slab.size[1], slab.size[2]},
                                            offset,
                                            0};
            offset += box_bytes(&box);
            weft_submit(&piece_kernel,
                        (weft_item[]){self, weft_inout(record, 1), box_item(&box, 3, WEFT_IN),
                                      weft_scratch(box_bytes(&box)), opened, items[count]},
                        6);
            record++;
        }
    }
}

/* The tokens keep commits in order, and hold back a save while the disk is behind. */
int weft_checkpoint_save_items(const char *folder, const weft_item *items, size_t count)
{
    static weft_kernel open_kernel = {.name = "(checkpoint open)", .cpu = open_cpu},
                       seal_kernel = {.name = "(checkpoint seal)"},
                       commit_kernel = {.name = "(checkpoint commit)"};
    static char order, turns[SAVES_AT_ONCE];
    static int64_t unsound;
    const weft_item site = items[--count];
    int status = store_check_call(folder, items, count, true);
    if (status) return status;
    struct save *save = save_create(folder, items, count);
    if (!save) {
        weft_item poisoned = weft_inout(&unsound, 1);
        status = weft_refuse(&poisoned, 1, WEFT_ENOMEM, "out of memory for a checkpoint");
        for (int i = 0; i < 2; i++) weft_allreduce_at(poisoned, &weft_sum_i64, site);
        return status;
    }

    const weft_item turn = weft_out(&turns[save->number % SAVES_AT_ONCE], 1),
                    sound = weft_inout(&save->sound, 1);
    size_t table_bytes = store_table_bytes(&save->head);
    weft_submit(&open_kernel, (weft_item[]){weft_value(save), weft_out(&save->file, 1), turn, site}, 4);
    records_submit(save, items, count);
    weft_submit_deferred(
        &seal_kernel, &save->seal.task,
        (weft_item[]){weft_inout((char *)&save->head, table_bytes), weft_in(&save->file, 1), sound, site}, 4);
    weft_allreduce_at(sound, &weft_sum_i64, site);
    weft_submit_deferred(&commit_kernel, &save->commit.task,
                         (weft_item[]){sound, turn, weft_out(&order, 1), site}, 4);
    weft_allreduce_at(sound, &weft_sum_i64, site);
    pending_add(&save->pending);
    pieces_await(items, count);
    return weft_release((char *)save, offsetof(struct save, head) + table_bytes, save_free);
}
