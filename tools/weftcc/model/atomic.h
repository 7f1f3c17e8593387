/* Statements under `#pragma weft atomic`, or OpenMP's or OpenACC's pragma of that name. */
#ifndef WEFTCC_ATOMIC_H
#define WEFTCC_ATOMIC_H

#include "model/pragma.h"

/* Every form is `result = target = target OPERATION value`, with some parts left out. */
typedef struct atomic_statement {
    const node *statement;
    const foreign_pragma *pragma; /* NULL for Weft's own */
    const node *target;           /* NULL if the statement has none of the forms */
    const char *operation;        /* "=" only stores, and NULL only reads */
    const node *value;            /* NULL stands for 1 */
    bool is_reversed;             /* the value is the left operand */
    const node *result;
    bool captures_old;
} atomic_statement;

/* NULL unless such a pragma stands before `n`. */
atomic_statement *atomic_read(const node *n);
/* Reports a statement that has none of the forms. */
bool atomic_check(const atomic_statement *a);
/* The statement that `n` is the target of, or NULL. */
atomic_statement *atomic_of_target(const node *n);
/* C for the target's new value. */
const char *atomic_combine(const atomic_statement *a, const char *old, const char *value);

#endif
