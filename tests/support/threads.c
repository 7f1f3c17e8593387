#include "support.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How often the thread has left its core, or -1 if it is awake or has just ended. */
static long switches_of(long thread)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/self/task/%ld/status", thread);
    FILE *status = fopen(line, "r");
    if (!status) return -1;
    bool asleep = false;
    long switches = 0;
    while (fgets(line, sizeof line, status)) {
        asleep |= strcmp(line, "State:\tS (sleeping)\n") == 0;
        if (strstr(line, "ctxt_switches:")) switches += strtol(strchr(line, ':') + 1, NULL, 10);
    }
    fclose(status);
    return asleep ? switches : -1;
}

/* The sum over the other threads, or -1 if one is awake. */
static long switches_of_others(void)
{
    DIR *folder = opendir("/proc/self/task");
    if (!folder) ck_abort_msg("/proc is not mounted");
    long sum = 0, self = syscall(SYS_gettid);
    for (struct dirent *entry; sum >= 0 && (entry = readdir(folder));) {
        long thread = strtol(entry->d_name, NULL, 10);
        long switches = thread == 0 || thread == self ? 0 : switches_of(thread);
        sum = switches < 0 ? -1 : sum + switches;
    }
    closedir(folder);
    return sum;
}

/* Threads are read one by one. If two passes agree, none of them ran in between. */
void threads_await_sleep(void)
{
    for (long first; (first = switches_of_others()) < 0 || first != switches_of_others();) usleep(200);
}
