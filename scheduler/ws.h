/* Work stealing, which the other policies use for the jobs that they have nothing to say about. */
#ifndef WEFT_SCHEDULER_WS_H
#define WEFT_SCHEDULER_WS_H

#include "queues/waves.h"

/* Admits the jobs that a device can run. */
struct device_filter {
    weft_filter filter;
    uint32_t place;
};

struct device_filter device_filter(int device);

void *ws_create(const weft_machine *machine);
void ws_destroy(void *state);
void ws_push(void *state, weft_job *job, int worker);
void ws_push_home(void *state, weft_job *job, weft_turn first);
weft_job *ws_pop(void *state, int worker, const weft_filter *filter);
weft_job *ws_pop_device(void *state, int device, unsigned in_flight);
/* weft_policy.pop_device for a policy that wants waves, given its own way to choose. `state` is still ws's.
 */
weft_job *ws_pop_in_waves(void *state, const struct wave_source *source, int device, unsigned in_flight);
bool ws_waves_admit(void *state, const weft_job *job, int device);
bool ws_chains(void *state, weft_job *job, int device, unsigned in_flight);
long ws_backlog(void *state, int worker, const weft_job *next);
/* weft_policy.route, given the policy's own backlog. */
enum weft_route ws_route_with(void *state, int worker, const weft_submission *submission, long backlog);

#endif
