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

/* Opening does not block, for a pipe may have no reader. Fails with EBUSY if another process has it. */
static int open_alone(int flags, struct stat *status)
{
    int file = open(name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags, 0666);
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
    int file = parents ? -1 : open_alone(0, status);
    if (!parents && (file >= 0 || errno != EBUSY)) return file;
    sprintf(name + length, ".pid%d", getpid());
    return open_alone(0, status);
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
        int file = open_alone(has_number ? 0 : O_EXCL, status);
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

    *resumed = status.st_dev == left_as.st_dev && status.st_ino == left_as.st_ino &&
               status.st_size == left_as.st_size && status.st_mtim.tv_nsec == left_as.st_mtim.tv_nsec;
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

bool trace_file_write(int file, const void *head, size_t head_bytes, const void *body, size_t body_bytes)
{
    NO_CANCELLATION;
    struct iovec parts[] = {{(void *)head, head_bytes}, {(void *)body, body_bytes}};
    while (parts[0].iov_len + parts[1].iov_len) {
        ssize_t done = writev(file, parts, array_length(parts));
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
    if (!whole || fstat(file, &left_as) != 0) left_as = (struct stat){0};
    return close(file) == 0;
}
