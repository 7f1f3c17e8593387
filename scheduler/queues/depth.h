/* How many jobs a device should have in flight.
 *
 * It needs enough behind the running one to hide its transfers and its thread's delays. But a job in flight
 * can go nowhere else, and no more urgent one can pass it, so the lead is short if others could run the job.
 */
#ifndef WEFT_QUEUES_DEPTH_H
#define WEFT_QUEUES_DEPTH_H

#include <weft/scheduler.h>

/* Who else could run the next job. A policy that chooses places job by job counts them all as RIVAL_ANY. */
enum rival { RIVAL_ANY, RIVAL_DEVICE, RIVAL_NONE };

static inline enum rival rival_of(const weft_job *job)
{
    if (job->places & WEFT_PLACE_CPU) return RIVAL_ANY;
    return job->places & (job->places - 1) ? RIVAL_DEVICE : RIVAL_NONE;
}

/* `each_ns` is the mean time of the jobs in flight, or 0 if that is unknown. */
static inline bool depth_is_reached(enum rival rival, unsigned in_flight, double each_ns)
{
    static const struct {
        unsigned least, most;
        double lead_ns;
    } depths[] = {
        [RIVAL_ANY] = {2, 32, 150e3}, [RIVAL_DEVICE] = {4, 32, 150e3}, [RIVAL_NONE] = {64, 4096, 20e6}};
    return in_flight >= depths[rival].least && (each_ns == 0 || in_flight >= depths[rival].most ||
                                                each_ns * (in_flight - 1) > depths[rival].lead_ns);
}

/* By the device's recent pace. Only inside its `pop_device` or `chains`. */
static inline bool device_is_fed(const weft_machine *machine, int device, unsigned in_flight,
                                 enum rival rival)
{
    return depth_is_reached(rival, in_flight, (double)machine->device_state(device).ns_per_job);
}

#endif
