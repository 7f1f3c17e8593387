/* What is kept from one run of a graph to the next, and asking the policy how to go on. */
#ifndef WEFT_RECORDED_REPEATER_H
#define WEFT_RECORDED_REPEATER_H

#include "runtime/exec/submit_context.h"
#include "runtime/recorded/recording.h"

/* NULL if the graph's tasks can only be submitted, which needs no memory here. */
struct repeater *repeater_take(struct weft_graph *graph, size_t times);
void repeater_give_back(struct weft_graph *graph, struct repeater *repeater);
void repeater_free(struct repeater *repeater);

/* Whether the next repetitions should go by a plan. It makes one if the policy asks for that. */
bool repeater_has_plan(struct repeater *repeater, const struct weft_graph *graph);
/* As repetitions_run, after that has said yes. */
uint64_t repeater_run(struct repeater *repeater, struct submit_context *here, uint64_t times);

#endif
