/* Choosing a file that no other process is writing, and writing it with no harm to the program. */
#include "runtime/trace/stream.h"

#include "runtime/base/launcher.h"
#include "runtime/base/unwind.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static char name[PATH_MAX + 32];
static struct stat left_as; /* the last file, if it was closed whole */
/* A forked child inherits these, and so knows to leave that file alone. */
static char claimed[sizeof name];
static pid_t claimant;

/* The program may close the descriptor, and get its number for a file of its own. So each use checks that it
 * is still this file. The size counts what has been written. */
static struct stat opened_as;
static char real_name[PATH_MAX]; /* empty unless it can be opened again */

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_still_open(int file, struct stat *status)
{
    return fstat(file, status) == 0 && is_same_file(status, &opened_as);
}

/* A new descriptor gets the lowest number, so the program does not get this one between a check and a use. */
static int move_high(int file)
{
    if (file < 0) return file;
    int high = fcntl(file, F_DUPFD_CLOEXEC, (int)size_min((size_t)getdtablesize(), FD_SETSIZE) * 7 / 8);
    if (high < 0) return file;
    close(file);
    return high;
}

/* Opening does not block, for a pipe may have no reader. Fails with EBUSY if another process has it. */
static int open_alone(const char *path, int flags, struct stat *status)
{
    int file = move_high(open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags, 0666));
    if (file < 0) return -1;
    int error = fcntl(file, F_SETFL, O_APPEND) || fstat(file, status) ? errno : 0;
    if (!error && S_ISREG(status->st_mode) && flock(file, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        error = EBUSY;
    if (!error) return file;
    close(file);
    errno = error;
    return -1;
}

static int open_named(const char *path, const char *rank, struct stat *status)
{
    size_t length = (size_t)sprintf(name, "%.*s%s", PATH_MAX - 1, path, rank);
    bool parents = claimant != getpid() && strcmp(name, claimed) == 0;
    if (!parents) {
        memcpy(claimed, name, sizeof claimed);
        claimant = getpid();
    }
    int file = parents ? -1 : open_alone(name, O_CREAT, status);
    if (!parents && (file >= 0 || errno != EBUSY)) return file;
    sprintf(name + length, ".pid%d", getpid());
    return open_alone(name, O_CREAT, status);
}

/* The first number that is free, so that the ranks of a job come to the same one. A process keeps it for as
 * long as it names that folder. */
static int open_in_folder(const char *folder, const char *rank, struct stat *status)
{
    static unsigned own_number;
    static pid_t owner;
    size_t length = strlen(folder);
    bool has_number = owner == getpid() && strncmp(name, folder, length) == 0 && !strchr(name + length, '/');
    for (unsigned number = has_number ? own_number : 1;; number++) {
        sprintf(name, "%.*s%u.trace%s", PATH_MAX - 1, folder, number, rank);
        int file = open_alone(name, O_CREAT | (has_number ? 0 : O_EXCL), status);
        if (file >= 0) {
            own_number = number;
            owner = getpid();
        }
        if (file >= 0 || errno != EEXIST) return file;
    }
}

int trace_file_open(const char *setting, struct trace_header *header, bool *resumed)
{
    struct launcher launcher = launcher_read();
    header->pid = (uint32_t)getpid();
    header->rank = launcher.rank;
    header->ranks = launcher.ranks;
    char rank[16] = "";
    if (launcher.has_peers) sprintf(rank, ".rank%u", header->rank);

    struct stat status = {0};
    const char *slash = strrchr(setting, '/');
    int file = (slash && !slash[1] ? open_in_folder : open_named)(setting, rank, &status);
    if (file < 0) return -1;

    *resumed = is_same_file(&status, &left_as) && status.st_size == left_as.st_size &&
               status.st_mtim.tv_nsec == left_as.st_mtim.tv_nsec;
    opened_as = status;
    if (!*resumed) opened_as.st_size = 0;
    if (!S_ISREG(status.st_mode) || !realpath(name, real_name)) *real_name = 0;
    if (*resumed || !S_ISREG(status.st_mode) || ftruncate(file, 0) == 0) return file;
    int error = errno;
    close(file);
    errno = error;
    return -1;
}

const char *trace_file_name(void)
{
    return name;
}

/* Takes back the signal that a closed pipe or a limit on file size has raised, and that would be fatal. */
static void signal_swallow(int error)
{
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, error == EPIPE ? SIGPIPE : SIGXFSZ);
    sigtimedwait(&raised, NULL, &(struct timespec){0});
    errno = error;
}

/* The name may have come to mean another file, or another process may have written this one. */
static bool open_again(int *file)
{
    struct stat status = {0};
    int again = open_alone(real_name, 0, &status);
    if (again >= 0 && is_same_file(&status, &opened_as) && status.st_size == opened_as.st_size) {
        *file = again;
        return true;
    }
    if (again >= 0) close(again);
    errno = EBADF;
    return false;
}

bool trace_file_write(int *file, const void *head, size_t head_bytes, const void *body, size_t body_bytes)
{
    NO_CANCELLATION;
    struct iovec parts[] = {{(void *)head, head_bytes}, {(void *)body, body_bytes}};
    while (parts[0].iov_len + parts[1].iov_len) {
        if (!is_still_open(*file, &(struct stat){0}) && !open_again(file)) return false;
        ssize_t done = writev(*file, parts, array_length(parts));
        if (done > 0) opened_as.st_size += done;
        if (done < 0 && (errno == EPIPE || errno == EFBIG)) signal_swallow(errno);
        if (done < 0 && errno != EINTR) return false;
        for (struct iovec *part = parts; done > 0 && part != parts + array_length(parts); part++) {
            size_t bytes = size_min((size_t)done, part->iov_len);
            *part = (struct iovec){(char *)part->iov_base + bytes, part->iov_len - bytes};
            done -= (ssize_t)bytes;
        }
    }
    return true;
}

bool trace_file_close(int file, bool whole)
{
    bool is_open = is_still_open(file, &left_as);
    if (!whole || !is_open) left_as = (struct stat){0};
    return !is_open || close(file) == 0;
}
