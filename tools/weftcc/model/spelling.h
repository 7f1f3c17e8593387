/* How the user's expressions and types are written in generated C, where local names may be out of scope. */
#ifndef WEFTCC_SPELLING_H
#define WEFTCC_SPELLING_H

#include "model/task.h"

/* What `n` itself must become inside `within`, which may be NULL; NULL if it can stay. */
const char *spelling_change(const node *n, const task *within);
/* On one line, with all changes. */
const char *spelling_of(const node *n, const task *within);
/* The same, in parentheses if it needs them. */
const char *spelling_operand(const node *n, const task *within);

/* Declares `declarator` at file scope, with `extents` as the type's variable sizes, outermost first.
 * NULL if the type has no name there. */
const char *spelling_declare(CXType type, const char *declarator, const list *extents);
/* The type of a variable. Only its target, for an array parameter, which is a pointer. */
const char *spelling_declare_variable(const variable *v, const char *declarator, const list *extents);

#endif
