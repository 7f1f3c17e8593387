#ifndef WEFT_SCHEDULER_WS_H
#define WEFT_SCHEDULER_WS_H

#include <weft/scheduler.h>

extern const weft_policy ws_policy, auto_policy;

#endif
