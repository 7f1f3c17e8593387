#ifndef WEFT_SCHEDULER_POLICIES_H
#define WEFT_SCHEDULER_POLICIES_H

#include "inlining.h"
#include "repeats.h"
#include "urgency.h"

/* What all built-in policies choose. Their state begins with a weft_machine. */
#define POLICY_HELPERS .timed = repeats_timed, .inherits = urgency_inherits
/* For those that can take a strand to its home. */
#define POLICY_PLANS(push) .repeats = repeats_choose, .plan = repeats_plan, .push_home = (push)

extern const weft_policy auto_policy, ws_policy, locality_policy, affinity_policy, priority_policy,
    versioning_policy;

#endif
