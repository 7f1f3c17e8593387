#include "store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define RANK_PREFIX "rank-"
#define PARTIAL_PREFIX "partial-"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void store_lock(void)
{
    pthread_mutex_lock(&lock);
}

void store_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void fork_guard(void)
{
    pthread_atfork(store_lock, store_unlock, store_unlock);
}

static uint64_t sum_step(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return sum ^ sum >> 32;
}

/* Each step can be undone, so a change within one word always changes the sum. Four lanes keep up with
 * memory. */
uint64_t store_sum(const void *data, size_t bytes)
{
    uint64_t lanes[4] = {1, 2, 3, 4}, words[4], sum = bytes;
    const char *at = data;
    for (; bytes >= sizeof words; at += sizeof words, bytes -= sizeof words) {
        memcpy(words, at, sizeof words);
        for (int i = 0; i < 4; i++) lanes[i] = sum_step(lanes[i], words[i]);
    }
    memset(words, 0, sizeof words);
    if (bytes) memcpy(words, at, bytes);
    for (int i = 0; i < 4; i++) sum = sum_step(sum, sum_step(lanes[i], words[i]));
    return sum;
}

uint64_t store_table_sum(const struct store_head *head)
{
    size_t skipped = offsetof(struct store_head, rank);
    return store_sum((const char *)head + skipped, store_table_bytes(head) - skipped);
}

bool store_describe(const weft_item *item, bool saving, struct store_entry *entry)
{
    if (item->tag.kind == WEFT_ITEM_PIECE && item->size == 0 && item->as.piece.array) {
        const weft_layout *layout = &item->as.piece.array->layout;
        *entry = (struct store_entry){layout->element, {layout->size[0], layout->size[1], layout->size[2]}};
        return true;
    }
    *entry = (struct store_entry){1, {item->size, 1, 1}};
    if (item->tag.kind == WEFT_ITEM_VALUE) return saving;
    return item->tag.kind == WEFT_ITEM_1D &&
           (item->tag.mode == WEFT_INOUT || item->tag.mode == (saving ? WEFT_IN : WEFT_OUT)) &&
           !__builtin_mul_overflow(item->size, item->as.box.nx, &entry->size[0]) &&
           entry->size[0] <= PTRDIFF_MAX && (item->as.box.p || entry->size[0] == 0);
}

int store_check_call(const char *folder, const weft_item *items, size_t count, bool saving)
{
    if (call_forbid_recording(saving ? "weft_checkpoint_save" : "weft_checkpoint_restore"))
        return WEFT_EINVAL;
    char fault[100] = "";
    struct store_entry entry;
    for (size_t i = count; i-- > 0;)
        if (!store_describe(&items[i], saving, &entry))
            snprintf(fault, sizeof fault, "item %zu is no weft_whole%s", i + 1,
                     saving ? ", weft_in or weft_value" : " or weft_out");
    if (!folder || !*folder || strlen(folder) >= PATH_MAX - STORE_NAME_BYTES)
        strcpy(fault, "its folder's name is empty or too long");
    if (!fault[0]) {
        int status = group_connect();
        call_note(saving ? CALL_SAVE : CALL_RESTORE);
        for (size_t i = 0; i < count; i++)
            call_note(items[i].tag.kind == WEFT_ITEM_PIECE ? items[i].as.piece.array->identity : 0);
        return status;
    }
    return weft_refuse(NULL, 0, WEFT_EINVAL, "weft_checkpoint_%s at %s:%ld was refused: %s",
                       saving ? "save" : "restore", items[count].as.site.file, items[count].as.site.line,
                       fault);
}

char *store_name(store_path path, const char *folder, const char *prefix, int64_t number, long rank)
{
    int length = snprintf(path, PATH_MAX, "%s/%s%06" PRId64, folder, prefix, number);
    if (rank != NO_RANK) snprintf(path + length, (size_t)(PATH_MAX - length), "/" RANK_PREFIX "%ld", rank);
    return path;
}

char *store_partial(store_prefix prefix)
{
    /* A forked child is a job of its own. */
    uint64_t job = group_job + (group.ranks == 1 ? (uint64_t)getpid() : 0);
    snprintf(prefix, sizeof(store_prefix), PARTIAL_PREFIX "%016" PRIx64 "-", job);
    return prefix;
}

/* -1 unless the name is the prefix and digits. */
static int64_t name_number(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) != 0) return -1;
    size_t digits = strspn(name + length, "0123456789");
    return digits && digits < 18 && !name[length + digits] ? strtoll(name + length, NULL, 10) : -1;
}

int64_t store_newest(const char *folder, const char *prefix, int64_t bound)
{
    DIR *list = opendir(folder);
    if (!list) return errno == ENOENT ? 0 : -1;
    int64_t newest = 0;
    for (struct dirent *found; (found = readdir(list));) {
        int64_t number = name_number(found->d_name, prefix);
        if (number < bound && number > newest) newest = number;
    }
    closedir(list);
    return newest;
}

static void save_remove(const char *path)
{
    DIR *list = opendir(path);
    if (!list) return;
    for (struct dirent *found; (found = readdir(list));)
        if (name_number(found->d_name, RANK_PREFIX) >= 0) unlinkat(dirfd(list), found->d_name, 0);
    closedir(list);
    rmdir(path);
}

void store_prune(const char *folder, const char *prefix, int64_t bound)
{
    store_path path;
    while ((bound = store_newest(folder, prefix, bound)) > 0)
        save_remove(store_name(path, folder, prefix, bound, NO_RANK));
}

/* Older versions put no job in the name. */
static bool name_is_partial(const char *name)
{
    size_t length = strlen(PARTIAL_PREFIX);
    if (name_number(name, PARTIAL_PREFIX) >= 0) return true;
    return strncmp(name, PARTIAL_PREFIX, length) == 0 && strspn(name + length, "0123456789abcdef") == 16 &&
           name_number(name + length + 16, "-") >= 0;
}

/* Where the file system has no locks, such a job may be alive. Its folder is renamed first, so that the job
 * commits all of it or fails. */
void store_prune_strangers(const char *folder)
{
    store_prefix own;
    store_path doomed;
    store_name(doomed, folder, store_partial(own), 0, NO_RANK);
    DIR *list = opendir(folder);
    if (!list) return;
    for (struct dirent *found; (found = readdir(list));)
        if (name_is_partial(found->d_name) && strncmp(found->d_name, own, strlen(own)) != 0 &&
            renameat(dirfd(list), found->d_name, AT_FDCWD, doomed) == 0)
            save_remove(doomed);
    closedir(list);
}

/* A new descriptor gets the lowest number, so the program does not get a high one between a check and a use.
 */
bool store_open(struct store_file *file, const char *path, int flags)
{
    int low = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (low < 0) return false;
    int high = fcntl(low, F_DUPFD_CLOEXEC, MIN(getdtablesize(), FD_SETSIZE) * 7 / 8), number = MAX(low, high);
    if (high >= 0) close(MIN(low, high));
    struct stat status;
    if (fstat(number, &status) != 0) {
        close(number);
        return false;
    }
    *file = (struct store_file){number, status.st_dev, status.st_ino};
    return true;
}

int store_descriptor(const struct store_file *file)
{
    struct stat status;
    if (fstat(file->number, &status) != 0) return -1;
    if (status.st_dev == file->device && status.st_ino == file->inode) return file->number;
    errno = EBADF;
    return -1;
}

void store_close(const struct store_file *file)
{
    if (store_descriptor(file) >= 0) close(file->number);
}

bool store_transfer(int file, void *data, size_t bytes, uint64_t offset, bool writing)
{
    for (size_t done = 0; done < bytes;) {
        char *at = (char *)data + done;
        off_t place = (off_t)(offset + done);
        ssize_t moved =
            writing ? pwrite(file, at, bytes - done, place) : pread(file, at, bytes - done, place);
        if (moved == 0) errno = ENODATA;
        if (moved <= 0 && errno != EINTR) return false;
        if (moved > 0) done += (size_t)moved;
    }
    return true;
}
