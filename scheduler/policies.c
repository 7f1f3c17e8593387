#include "policies.h"

const weft_policy *const builtin_policies[] = {
    &auto_policy, &ws_policy, &locality_policy, &affinity_policy, &priority_policy, &versioning_policy, NULL};
