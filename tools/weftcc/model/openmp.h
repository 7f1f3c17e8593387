/* OpenMP's pragmas, which libclang is not asked to read. They matter where a statement task takes them along
 * to a function in which some variables have become pointers. */
#ifndef WEFTCC_OPENMP_H
#define WEFTCC_OPENMP_H

#include "model/task.h"

/* A name in a clause. */
typedef struct omp_mention {
    const char *clause;
    node *reference; /* made up, and without a variable unless the name is a local's */
} omp_mention;

typedef struct omp_pragma {
    size_t begin;
    const char *construct; /* its first word */
    list *words;           /* all those outside parentheses */
    bool is_active;        /* the compiler obeys it */
    bool defaults_to_private;
    const node *statement; /* the next one, if a tree has it */
    list *mentions;
} omp_pragma;

/* All of the file's. Marks the variables that are threadprivate. */
list *omp_pragmas_read(tree *t, bool has_openmp);
bool omp_has(const omp_pragma *o, const char *words);
/* The active ones that move with a statement task. */
list *omp_pragmas_in(const program *p, const task *t);
/* Whether it moves further, with a task inside that one. */
bool omp_is_in_inner_task(const program *p, const task *t, const omp_pragma *o);
/* The innermost active construct that makes a team of threads around `offset`, or NULL. */
const omp_pragma *omp_team_around(const program *p, size_t offset);
parameter *omp_parameter(const task *t, const omp_mention *m);
/* Whether the clause takes any expression, and not just a variable's name. */
bool omp_takes_expression(const omp_mention *m);
/* Whether a clause gives the code at `n` a private `v`, and does not copy it back. */
bool omp_makes_private(const program *p, const task *t, const variable *v, const node *n);

#endif
