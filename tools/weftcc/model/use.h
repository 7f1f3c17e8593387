/* What a piece of code reads and writes, as far as this file shows. */
#ifndef WEFTCC_USE_H
#define WEFTCC_USE_H

#include "model/task.h"

typedef struct use {
    const node *node;
    place *place;
    const char *text; /* for messages, if the node's own will not do */
    CXType type;      /* of what is used */
    bool writes;
    bool may_write; /* it goes to a function that does not promise to leave it alone */
    bool is_unseen; /* it goes to code that might submit tasks on it, or not touch it at all */
    bool is_atomic;
    bool may_collide;  /* an atomic pragma lets iterations share it */
    bool is_by_task;   /* a task that the code submits declares it */
    bool is_by_callee; /* a function that the code calls names the variable */
} use;

/* Adds the uses that `n` itself makes, apart from those of its children. */
void uses_add(list *uses, program *p, const node *n, aliasing aliases);
list *uses_collect(program *p, const node *code, aliasing aliases);
const char *use_text(const use *u);
/* The task that a call submits, if any. */
task *call_task(const program *p, const node *call);

#endif
