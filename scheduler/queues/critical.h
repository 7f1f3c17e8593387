/* CPU jobs of no high priority, by the longest path that starts with them, with no lock that all workers
 * take.
 *
 * Jobs are dealt in turn to one heap for each worker, and a worker takes the best of all the heaps' tops.
 * That reads a cache line for each worker, so it suits long jobs. The graph keeps growing, so a rank holds
 * for one epoch. It is kept in the job's note, where other threads find it. */
#ifndef WEFT_QUEUES_CRITICAL_H
#define WEFT_QUEUES_CRITICAL_H

#include <weft/scheduler.h>

struct critical;

/* NULL if memory ran out. The machine outlasts it. */
struct critical *critical_create(const weft_machine *machine);
void critical_destroy(struct critical *critical);

/* False if memory ran out, or if the job is nested and enough others are queued. */
bool critical_push(struct critical *critical, weft_job *job, int worker);
weft_job *critical_pop(struct critical *critical, int worker, const weft_filter *filter);
/* Whether it holds a job. This costs one load while long jobs are not in use. */
bool critical_offers(struct critical *critical);
/* How long one of its latest jobs takes, or 0 if it has had none. */
double critical_job_ns(struct critical *critical);

#endif
