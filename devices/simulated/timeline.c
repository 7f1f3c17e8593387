#include "timeline.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Time starts above 0, which the runtime takes for "never". */
enum { START_NS = 1000, HANDOVER_NS = 50, FREE_PAUSES = 4 };

struct strand {
    struct alarm turn; /* first, and told from other alarms by having nothing to ring */
    struct strand *next;
    sem_t baton;
    pthread_t thread;
    void *(*main)(void *), *data;
    const void *channel;
    int64_t asleep_since;
    bool finished;
};

/* The baton guards it all. */
static struct {
    int64_t now, spin_ns, wake_ns;
    struct alarm *agenda; /* by time */
    struct strand *strands, *running, first;
    int pauses; /* since the baton last could have passed */
    cpu_set_t cpus_before;
} timeline;

void alarm_cancel(struct alarm *alarm)
{
    if (!alarm->link) return;
    *alarm->link = alarm->next;
    if (alarm->next) alarm->next->link = alarm->link;
    alarm->link = NULL;
}

void alarm_set(struct alarm *alarm, int64_t due)
{
    alarm_cancel(alarm);
    struct alarm **link = &timeline.agenda;
    while (*link && (*link)->due <= due) link = &(*link)->next;
    *alarm = (struct alarm){alarm->ring, *link, link, due};
    if (*link) (*link)->link = &alarm->next;
    *link = alarm;
}

static void baton_await(struct strand *self)
{
    while (sem_wait(&self->baton) != 0) continue;
}

/* Returns when the caller's turn comes again. */
static void baton_pass(void)
{
    struct strand *self = timeline.running;
    timeline.pauses = 0;
    for (struct alarm *alarm; (alarm = timeline.agenda);) {
        alarm_cancel(alarm);
        if (alarm->due > timeline.now) timeline.now = alarm->due;
        if (alarm->ring) {
            alarm->ring(alarm);
            continue;
        }
        struct strand *next = (struct strand *)alarm;
        next->channel = NULL;
        if (next == self) return;
        timeline.running = next;
        sem_post(&next->baton);
        baton_await(self);
        return;
    }
    fprintf(stderr, "weft: the simulation is stuck at %.6f s: every thread sleeps, with nothing to wake it\n",
            (double)timeline.now / 1e9);
    abort();
}

void timeline_keep_to_one_core(void)
{
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    if (sched_getaffinity(0, sizeof timeline.cpus_before, &timeline.cpus_before) == 0)
        sched_setaffinity(0, sizeof here, &here);
}

void timeline_begin(int64_t spin_ns, int64_t wake_ns)
{
    timeline = (__typeof__(timeline)){.now = START_NS, .spin_ns = spin_ns, .wake_ns = wake_ns};
    timeline.strands = timeline.running = &timeline.first;
    sem_init(&timeline.first.baton, 0, 0);
    timeline_keep_to_one_core();
}

void timeline_end(void)
{
    sem_destroy(&timeline.first.baton);
    sched_setaffinity(0, sizeof timeline.cpus_before, &timeline.cpus_before);
}

int64_t timeline_now(void)
{
    return timeline.now;
}

void timeline_spend(int64_t ns)
{
    if (ns <= 0) return;
    alarm_set(&timeline.running->turn, timeline.now + ns);
    baton_pass();
}

/* Most pauses are followed by a sleep, and passing the baton for those would double a run's cost. */
void timeline_pause(void)
{
    if (++timeline.pauses > FREE_PAUSES) timeline_spend(HANDOVER_NS);
}

void timeline_sleep(const void *channel, int64_t timeout_ns)
{
    timeline.running->channel = channel;
    timeline.running->asleep_since = timeline.now;
    if (timeout_ns) alarm_set(&timeline.running->turn, timeline.now + timeout_ns);
    baton_pass();
}

static void sleepers_wake(const void *channel, int64_t wake_ns)
{
    for (struct strand *strand = timeline.strands; strand; strand = strand->next) {
        if (strand->channel != channel) continue;
        bool sound_asleep = timeline.now - strand->asleep_since > timeline.spin_ns;
        strand->channel = NULL;
        alarm_set(&strand->turn, timeline.now + HANDOVER_NS + (sound_asleep ? wake_ns : 0));
    }
}

void timeline_wake(const void *channel)
{
    sleepers_wake(channel, timeline.wake_ns);
}

void timeline_rouse(const void *channel)
{
    sleepers_wake(channel, 0);
}

struct outlook timeline_outlook(void)
{
    struct outlook outlook = {timeline.agenda ? timeline.agenda->due : INT64_MAX, 0};
    for (const struct alarm *alarm = timeline.agenda; alarm; alarm = alarm->next)
        if (alarm->ring || !((const struct strand *)alarm)->channel) outlook.busy_until = alarm->due;
    return outlook;
}

/* The thread exits only while its joiner waits for that, so that even its destructors run alone. */
static void *strand_main(void *data)
{
    struct strand *self = data;
    baton_await(self);
    void *result = self->main(self->data);
    self->finished = true;
    timeline_wake(self);
    baton_pass();
    return result;
}

int timeline_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *), void *data)
{
    struct strand *strand = malloc(sizeof *strand);
    if (!strand) return ENOMEM;
    *strand = (struct strand){.next = timeline.strands, .main = main, .data = data};
    sem_init(&strand->baton, 0, 0);
    int error = pthread_create(thread, attributes, strand_main, strand);
    if (error) {
        free(strand);
        return error;
    }
    strand->thread = *thread;
    timeline.strands = strand;
    alarm_set(&strand->turn, timeline.now);
    return 0;
}

int timeline_join(pthread_t thread, void **result)
{
    struct strand *strand = timeline.strands, **link = &timeline.strands;
    while (!pthread_equal(strand->thread, thread)) strand = strand->next;
    while (!strand->finished) timeline_sleep(strand, 0);
    while (*link != strand) link = &(*link)->next;
    *link = strand->next;
    sem_post(&strand->baton);
    int error = pthread_join(thread, result);
    sem_destroy(&strand->baton);
    free(strand);
    return error;
}
