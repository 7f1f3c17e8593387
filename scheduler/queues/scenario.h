/* Whether the whole graph would end later if a CPU took one job.
 *
 * The answer takes two passes over the graph. They run on a copy, with the ready list closed, and ask the
 * machine nothing. The copy is kept, so that setting up adds only what the survey has gained. */
#ifndef WEFT_QUEUES_SCENARIO_H
#define WEFT_QUEUES_SCENARIO_H

#include "forecast.h"

/* All zeros is an empty one. */
struct scenario {
    /* These are under the ready list's lock. */
    bool is_in_use;    /* by one thread, which owns the rest meanwhile */
    bool was_missed;   /* by another worker */
    double paid_until; /* keeps the effort of answering in proportion to the time that passes */

    uint32_t stamp;            /* of the survey */
    LIST(struct stage) stages; /* one for each of its nodes */
    LIST(uint32_t) edges;
    LIST(struct root) roots;
};

void scenario_free(struct scenario *scenario);

/* Whether the answer is worth its time, for a job that takes `ns` on a CPU. The ready list is open. */
bool scenario_is_affordable(const struct scenario *scenario, const struct ready_list *list, double ns);

/* Sets the job's `suits_cpu` and `judged_until`, unless it is taken meanwhile or memory runs out. This closes
 * the ready list, and opens it again, so pointers into it do not last.
 * If another worker is in here, it returns false at once, and that worker will wake the CPUs. */
bool scenario_judge(struct scenario *scenario, struct ready_list *list, const struct forecast *forecast,
                    const struct ready *ready, double ns);

#endif
