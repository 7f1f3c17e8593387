#include "ws.h"

const weft_policy *const builtin_policies[] = {&auto_policy, &ws_policy, NULL};
