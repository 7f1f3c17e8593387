#include "runtime/workers/stack_size.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define LARGEST_STACK_BYTES ((size_t)1 << 30)

/* Where memory that is never touched counts against a limit, the stacks leave most of it to the program. */
enum { SHARE_OF_LIMIT = 4 };

static size_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : SIZE_MAX;
}

/* The number after `label` near the start of a file, or 0. */
static size_t number_in(const char *path, const char *label)
{
    char text[4096] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    const char *at = read(file, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    close(file);
    return at ? strtoul(at + strlen(label), NULL, 10) : 0;
}

static size_t commit_room(void)
{
    enum { STRICT_OVERCOMMIT = 2 };
    if (number_in("/proc/sys/vm/overcommit_memory", "") != STRICT_OVERCOMMIT) return SIZE_MAX;
    size_t limit = number_in("/proc/meminfo", "CommitLimit:"),
           used = number_in("/proc/meminfo", "Committed_AS:");
    return (limit - size_min(used, limit)) << 10;
}

/* After mlockall(MCL_FUTURE), a stack takes real memory for its whole size. */
static bool mappings_are_populated(void)
{
    unsigned char resident = 0;
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return true;
    mincore(page, 1, &resident);
    munmap(page, 1);
    return resident & 1;
}

size_t stack_size_for_unlimited(size_t threads)
{
    if (limit_of(RLIMIT_STACK) != SIZE_MAX) return 0;
    if (mappings_are_populated()) return USUAL_STACK_BYTES;
    size_t room = size_min(size_min(limit_of(RLIMIT_AS), limit_of(RLIMIT_DATA)), commit_room());
    size_t bytes = size_min(room / SHARE_OF_LIMIT / threads, LARGEST_STACK_BYTES);
    return size_align(bytes, (size_t)1 << 20);
}
