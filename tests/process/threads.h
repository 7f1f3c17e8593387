/* The process's other threads, as the kernel describes them. */
#ifndef PROCESS_THREADS_H
#define PROCESS_THREADS_H

#include <sched.h>
#include <support.h>

enum { MOST_THREADS = 2048 };

struct thread {
    pid_t id;
    char name[16];
    bool asleep;
    unsigned long long blocked; /* bit 0 is signal 1 */
    cpu_set_t cpus;
};

/* Valid until the next call, and ended by an id of 0. */
const struct thread *threads_list(void);
/* Returns once `holds` is true of every thread whose name starts with `prefix`, and there is one. */
void threads_await(const char *prefix, bool (*holds)(const struct thread *thread));

static inline bool thread_is_asleep(const struct thread *thread)
{
    return thread->asleep;
}

cpu_set_t own_cpus(void);
/* Confines the calling thread to the CPU that it is on. */
cpu_set_t own_cpus_narrow(void);

#endif
