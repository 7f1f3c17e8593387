/* The grammar of what follows `#pragma weft`. C expressions stay text here. */
#ifndef WEFTCC_CLAUSE_H
#define WEFTCC_CLAUSE_H

#include "text/pool.h"

enum directive_kind { DIRECTIVE_TASK, DIRECTIVE_WAIT, DIRECTIVE_FOR, DIRECTIVE_ATOMIC };
enum mode { MODE_IN, MODE_OUT, MODE_INOUT, MODE_COMMUTE, MODE_REDUCE, MODE_SCRATCH, MODE_COUNT };
enum { DEVICE_CPU = 1, DEVICE_OPENCL = 2 };

extern const char *const mode_names[MODE_COUNT];

typedef struct expression {
    const char *text;
    struct node *node; /* its copy in the probe */
} expression;

/* [start:length], where either may be missing, or [start]. */
typedef struct bracket {
    expression *start, *length;
    bool is_index;
} bracket;

/* `base`, then the brackets from the first one with a colon on. */
typedef struct operand {
    const char *text;
    enum mode mode;
    bool overwrites; /* an `out` of which the task promises to write every byte */
    const char *reduction;
    expression *base;
    list *brackets;
} operand;

typedef struct directive {
    enum directive_kind kind;
    const char *text; /* with its macros expanded */
    list *operands;
    expression *priority, *condition, *on_device;
    list *shared;           /* of expressions */
    const char *name;       /* string literals, with their quotes */
    list *grid, *workgroup; /* of expressions */
    unsigned devices, collapse;
    const char *implements, *file, *entry;
    list *expressions; /* all of the above */

    size_t begin, end;    /* of the probe that stands in for the pragma */
    const char *function; /* the name that the next declaration declares, at file scope */
    struct node *node;    /* the probe: an if statement, or a function */
    struct task *task;
} directive;

/* NULL on failure, and `*error` then says why. */
directive *directive_parse(const char *text, const char **error);

#endif
