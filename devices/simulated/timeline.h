/* Virtual time. Threads are real, but only the one that holds the baton runs, and it goes to whichever is due
 * first, or among equals has been due longest. So a run is the same every time.
 * Only the thread that began the timeline, and those started on it, may call these functions. */
#ifndef WEFT_SIMULATED_TIMELINE_H
#define WEFT_SIMULATED_TIMELINE_H

#include <pthread.h>
#include <stdint.h>

/* A call to make at a set time, in whichever thread has the baton. It must not spend time or sleep. */
struct alarm {
    void (*ring)(struct alarm *alarm);
    struct alarm *next, **link; /* `link` is NULL unless it is set */
    int64_t due;
};

/* A thread that has slept for longer than `spin_ns` takes `wake_ns` to wake. */
void timeline_begin(int64_t spin_ns, int64_t wake_ns);
/* All other threads have been joined. */
void timeline_end(void);

int64_t timeline_now(void);
void timeline_spend(int64_t ns);
/* For a loop that waits: if it goes on, time passes and the others run. */
void timeline_pause(void);
/* A timeout of 0 is none. If every thread sleeps with none, the process aborts. */
void timeline_sleep(const void *channel, int64_t timeout_ns);
void timeline_wake(const void *channel);
/* The same with no cost of waking, for a thread that stands for hardware. */
void timeline_rouse(const void *channel);

struct outlook {
    int64_t next;       /* the first time that anything is due, or INT64_MAX */
    int64_t busy_until; /* the last that is more than a sleeper's timeout, or 0 */
};

/* For an alarm. */
struct outlook timeline_outlook(void);
/* The baton passes many times faster within a core than between two. timeline_begin does this too. */
void timeline_keep_to_one_core(void);

/* As pthread_create and pthread_join. */
int timeline_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *), void *data);
int timeline_join(pthread_t thread, void **result);

void alarm_set(struct alarm *alarm, int64_t due);
void alarm_cancel(struct alarm *alarm);

#endif
