#ifndef WEFT_SCHEDULER_POLICIES_H
#define WEFT_SCHEDULER_POLICIES_H

#include "inlining.h"
#include "urgency.h"

/* What all built-in policies choose. Their state begins with a weft_machine. */
#define POLICY_HELPERS .timed = inlining_timed, .inherits = urgency_inherits

extern const weft_policy auto_policy, ws_policy, locality_policy, affinity_policy, priority_policy,
    versioning_policy;

#endif
