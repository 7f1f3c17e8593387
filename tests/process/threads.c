#include "threads.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* False if it has ended. */
static bool thread_read(struct thread *thread)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/self/task/%d/status", thread->id);
    FILE *status = fopen(line, "r");
    if (!status) return false;
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "Name:\t", 6) == 0) snprintf(thread->name, sizeof thread->name, "%.15s", line + 6);
        thread->asleep |= strncmp(line, "State:\tS", 8) == 0;
        if (strncmp(line, "SigBlk:", 7) == 0) thread->blocked = strtoull(line + 7, NULL, 16);
    }
    fclose(status);
    return sched_getaffinity(thread->id, sizeof thread->cpus, &thread->cpus) == 0;
}

const struct thread *threads_list(void)
{
    static struct thread threads[MOST_THREADS + 1];
    struct thread *next = threads;
    DIR *folder = opendir("/proc/self/task");
    for (struct dirent *entry; folder && (entry = readdir(folder)) && next != threads + MOST_THREADS;) {
        *next = (struct thread){.id = (pid_t)strtol(entry->d_name, NULL, 10)};
        next += next->id && next->id != syscall(SYS_gettid) && thread_read(next);
    }
    if (folder) closedir(folder);
    next->id = 0;
    return threads;
}

void threads_await(const char *prefix, bool (*holds)(const struct thread *thread))
{
    for (;; usleep(200)) {
        int matching = 0, holding = 0;
        for (const struct thread *thread = threads_list(); thread->id; thread++) {
            if (strncmp(thread->name, prefix, strlen(prefix)) != 0) continue;
            matching++;
            holding += holds(thread);
        }
        if (matching && holding == matching) return;
    }
}

cpu_set_t own_cpus(void)
{
    cpu_set_t cpus;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    return cpus;
}

cpu_set_t own_cpus_narrow(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    return one;
}
