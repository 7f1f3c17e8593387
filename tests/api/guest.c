#include "guest.h"

#include <weft/deferred.h>

static weft_deferred *started;

static void note_start(weft_deferred *task, const char *failure)
{
    (void)failure;
    started = task;
}

static int complete_started(void)
{
    weft_deferred *task = started;
    started = NULL;
    if (task) weft_complete(task, NULL);
    return task != NULL;
}

static void step_cpu(void *const *arg)
{
    if (weft_arg(arg, 1, bool)) weft_fail("the guest has no luck");
    weft_arg(arg, 0, long)++;
}

static int guest_open(int workers)
{
    return weft_init(&(weft_config){.workers = workers, .devices = "none", .stats = 1}) ? 0
                                                                                        : weft_worker_count();
}

static long guest_count(long to, bool fails)
{
    static weft_kernel step = {.name = "step", .cpu = step_cpu}, event = {.name = "event"};
    static weft_poller poller = {.poll = complete_started};
    weft_deferred task = {.start = note_start, .poller = &poller};
    long count = 0;
    weft_scope_begin();
    weft_submit_deferred(&event, &task, (weft_item[]){weft_inout(&count, 1)}, 1);
    for (long i = 0; i < to; i++) weft_task(&step, weft_inout(&count, 1), weft_value(fails));
    int status = weft_scope_end();
    return status ? status : count;
}

const struct guest guest = {guest_open, guest_count, weft_shutdown};
