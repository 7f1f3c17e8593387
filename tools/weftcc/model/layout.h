/* Decides how each variable reaches a task, and lists the items. For a function this depends on the pragmas
 * alone, so that every file agrees on it. */
#ifndef WEFTCC_LAYOUT_H
#define WEFTCC_LAYOUT_H

#include "model/task.h"

/* Adds the variables that a statement task takes from its surroundings to its parameters. */
void layout_capture(program *p, task *t);
void layout_make(program *p, task *t);

/* The nodes that the submitter reads to find a section, as uses. */
list *layout_clause_reads(program *p, const section *s);
/* The sections with the same root as `s`, in order, `s` included. */
list *layout_siblings(const task *t, const section *s);

#endif
