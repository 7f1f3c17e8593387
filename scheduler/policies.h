#ifndef WEFT_SCHEDULER_POLICIES_H
#define WEFT_SCHEDULER_POLICIES_H

#include <weft/scheduler.h>

extern const weft_policy auto_policy, ws_policy, locality_policy, affinity_policy, priority_policy,
    versioning_policy;

#endif
