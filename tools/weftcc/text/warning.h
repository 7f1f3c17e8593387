/* The kinds of warning, and what a compiler's options make of each. */
#ifndef WEFTCC_WARNING_H
#define WEFTCC_WARNING_H

#include "text/pool.h"

enum warning {
    WARNING_NONE, /* the message is an error whatever the options say */
    WARNING_UNCOVERED,
    WARNING_GLOBAL,
    WARNING_THREAD_LOCAL,
    WARNING_INPUT,
    WARNING_COPY,
    WARNING_WAIT,
    WARNING_SCOPE,
    WARNING_UNREADABLE,
    WARNING_TASKWAIT,
    WARNING_SKELETON,
    WARNING_COUNT
};

enum severity { SEVERITY_IGNORED, SEVERITY_WARNING, SEVERITY_ERROR };

/* What follows -W in its switch. */
extern const char *const warning_names[WARNING_COUNT];

enum severity warning_severity(enum warning kind, const list *options);
/* The name in -Wweft-x, -Wno-weft-x, -Werror=weft-x or -Wno-error=weft-x. NULL for any other option. */
const char *warning_named_by(const char *option);
bool warning_exists(const char *name);

#endif
