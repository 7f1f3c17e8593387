#include "runtime/model/cost_file.h"

#include "runtime/base/unwind.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "weft costs "
#define ENDING "sum "
enum { VERSION = 2, LARGEST_FILE = 16 << 20, LOCK_TRIES = 200, LOCK_ROUNDS = 50, LOCK_PAUSE_US = 1000 };

/* FNV-1a. */
static uint64_t sum_of(const char *text, size_t length)
{
    uint64_t sum = 0xCBF29CE484222325;
    for (size_t i = 0; i < length; i++) sum = (sum ^ (unsigned char)text[i]) * 0x100000001B3;
    return sum;
}

static bool read_line(char *line, struct cost_curve **curves, struct cost_curve **last)
{
    if (*line != '\t') {
        const char *version = strsep(&line, "\t"), *processor = strsep(&line, "\t");
        return line && (*last = curves_find(curves, line, processor, (unsigned)strtoul(version, NULL, 10)));
    }
    uint64_t bytes = strtoull(line, &line, 10);
    char *samples = strsep(&line, "\t");
    struct cost_point *point = NULL;
    for (char *end; *last && *samples; samples = end) {
        int64_t ns = strtoll(samples, &end, 10);
        if (end == samples || !(point = curve_add(*last, bytes, ns))) return false;
    }
    if (!point) return *last != NULL;
    /* Version 1 ends the line here. */
    point->anchor_ns = point->ns;
    point->runs = line ? (uint8_t)size_min(strtoul(line, &line, 10), UINT8_MAX) : 1;
    point->age_ns = line ? curve_bound((double)strtoll(line, NULL, 10)) : 0;
    return true;
}

static enum cost_file read_text(char *text, size_t length, struct cost_curve **curves)
{
    if (strncmp(text, HEADING, strlen(HEADING)) != 0) return COST_FILE_DAMAGED;
    char *ending = length ? memrchr(text, '\n', length - 1) : NULL;
    if (!ending++ || strncmp(ending, ENDING, strlen(ENDING)) != 0 ||
        strtoull(ending + strlen(ENDING), NULL, 16) != sum_of(text, (size_t)(ending - text)))
        return COST_FILE_DAMAGED;
    ending[-1] = '\0';
    if (strtoul(strsep(&text, "\n") + strlen(HEADING), NULL, 10) > VERSION) return COST_FILE_NEWER;
    struct cost_curve *last = NULL;
    for (errno = 0; text;)
        if (!read_line(strsep(&text, "\n"), curves, &last))
            return errno == ENOMEM ? COST_FILE_UNREADABLE : COST_FILE_DAMAGED;
    return COST_FILE_SOUND;
}

enum cost_file cost_file_read(const char *path, struct cost_curve **curves)
{
    NO_CANCELLATION;
    *curves = NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return errno == ENOENT || errno == ENOTDIR ? COST_FILE_ABSENT : COST_FILE_UNREADABLE;
    struct stat status;
    bool known = fstat(file, &status) == 0, oversized = known && status.st_size > LARGEST_FILE;
    char *text = known && !oversized ? calloc((size_t)status.st_size + 1, 1) : NULL;
    enum cost_file state = oversized ? COST_FILE_DAMAGED : COST_FILE_UNREADABLE;
    if (text && read(file, text, (size_t)status.st_size) == status.st_size)
        state = read_text(text, (size_t)status.st_size, curves);
    free(text);
    close(file);
    if (state == COST_FILE_SOUND) return state;
    curves_free(*curves);
    *curves = NULL;
    return state;
}

static void print_curves(FILE *out, const struct cost_curve *curves)
{
    fprintf(out, HEADING "%d\n", VERSION);
    for (const struct cost_curve *curve = curves; curve; curve = curve->next) {
        fprintf(out, "%u\t%s\t%s\n", curve->version, curve->processor, curve->kernel);
        for (size_t i = 0; i < curve->points.count; i++) {
            const struct cost_point *point = &curve->points.at[i];
            fprintf(out, "\t%" PRIu64, point->bytes);
            for (int j = 0; j < point->count; j++) fprintf(out, " %" PRId64, point->recent[j]);
            fprintf(out, "\t%d %" PRId64 "\n", point->runs, point->age_ns);
        }
    }
}

/* Each process has its own draft, since some file systems have no locks. */
static void replace_file(int folder, const char *name, const struct cost_curve *curves)
{
    char draft[32];
    snprintf(draft, sizeof draft, ".draft%d", (int)getpid());
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return;
    print_curves(out, curves);
    bool whole =
        fflush(out) == 0 && fprintf(out, ENDING "%016" PRIx64 "\n", sum_of(text, length)) > 0 && !ferror(out);
    int file = fclose(out) == 0 && whole && length <= LARGEST_FILE
                   ? openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600)
                   : -1;
    if (file >= 0) {
        whole = write(file, text, length) == (ssize_t)length;
        if (close(file) != 0 || !whole || renameat(folder, draft, folder, name) != 0)
            unlinkat(folder, draft, 0);
    }
    free(text);
}

/* A process that sits on the lock does not keep this one from ending, but a queue of them that moves is worth
 * waiting for: all the ranks of a job end at once. Where there are no locks, the last to save wins. */
static bool await_lock(int folder)
{
    struct stat after = {0};
    fstat(folder, &after);
    for (int round = 0; round < LOCK_ROUNDS; round++) {
        for (int tries = 0; tries < LOCK_TRIES; tries++) {
            if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
            usleep(LOCK_PAUSE_US);
        }
        struct stat before = after;
        fstat(folder, &after);
        if (before.st_mtim.tv_sec == after.st_mtim.tv_sec && before.st_mtim.tv_nsec == after.st_mtim.tv_nsec)
            break;
    }
    return false;
}

/* Returns the file's folder, or -1. */
static int lock_folder(const char *path)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", path);
    char *end = strrchr(name, '/');
    for (char *slash = name; slash != end && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(name, S_IRWXU);
        if (slash != end) *slash = '/';
    }
    int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || await_lock(folder)) return folder;
    close(folder);
    return -1;
}

static void add_run(struct cost_curve **saved, const struct cost_curve *curve)
{
    struct cost_curve *into =
        curve->points.count ? curves_find(saved, curve->kernel, curve->processor, curve->version) : NULL;
    for (size_t i = 0; into && i < curve->points.count; i++) {
        const struct cost_point *point = &curve->points.at[i];
        for (int j = point->count - point->fresh; j < point->count; j++)
            curve_add(into, point->bytes, point->recent[j]);
        struct cost_point *merged = curve_nearest(into, point->bytes);
        if (!merged) continue;
        if (point->fresh || point->age_ns > merged->age_ns) merged->age_ns = point->age_ns;
        merged->runs += point->fresh && merged->runs < UINT8_MAX;
    }
}

bool cost_file_merge(const char *path, const struct cost_curve *curves)
{
    int folder = lock_folder(path);
    if (folder < 0) return false;
    struct cost_curve *saved;
    enum cost_file state = cost_file_read(path, &saved);
    if (state != COST_FILE_NEWER && state != COST_FILE_UNREADABLE) {
        for (; curves; curves = curves->next) add_run(&saved, curves);
        if (saved) replace_file(folder, strrchr(path, '/') + 1, saved);
    }
    curves_free(saved);
    close(folder);
    return true;
}
