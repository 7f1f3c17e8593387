/* What weft_config and the WEFT_* variables ask for. */
#ifndef WEFT_BASE_SETTINGS_H
#define WEFT_BASE_SETTINGS_H

#include "runtime/base/compiler.h"
#include <limits.h>
#include <weft/scheduler.h>

#define MAX_WORKERS 1024
#define MAX_DEVICES_FOUND 64

enum device_choice { DEVICES_DEFAULT, DEVICES_ALL, DEVICES_NONE, DEVICES_LISTED };

enum check_depth { CHECK_OFF, CHECK_SAMPLED, CHECK_ALL };

enum worker_binding { BIND_AUTO, BIND_ALWAYS, BIND_NEVER };

struct settings {
    const weft_policy *policy;
    int workers; /* 0 for as many as there are cores */
    enum worker_binding binding;
    enum device_choice devices;
    int listed[WEFT_MAX_DEVICES], listed_count;
    size_t device_memory; /* 0 for most of it */
    bool stats, resilient, blocking_kernels;
    enum check_depth check;
    uint32_t check_seed;  /* 0 for a new one */
    int64_t stall_ns;     /* 0 for never */
    int stall_signal;     /* 0 for none */
    bool times_all;       /* for statistics or a trace */
    char trace[PATH_MAX]; /* empty for none */
    char cache[PATH_MAX]; /* empty if there is no place for one */
};

/* `config` may be NULL. Warns about unknown variables. */
int settings_read(struct settings *settings, const weft_config *config);

#endif
