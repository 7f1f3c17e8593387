/* A task as its pragma declares it, and the list of items that carries it to a worker or a device. */
#ifndef WEFTCC_TASK_H
#define WEFTCC_TASK_H

#include "model/section.h"

/* An item that takes a place in `arg`: a section, or else a value. */
typedef struct slot {
    unsigned arg;
    section *section;
    struct parameter *parameter; /* whose value it is, */
    const node *input;           /* or which input of the clauses, */
    quantity *quantity;          /* or which number */
} slot;

enum passing {
    PASS_VALUE,      /* copied */
    PASS_ARRAY_COPY, /* copied, and reached through a pointer */
    PASS_POINTER,    /* a pointer that is worked out from the address of `anchor` */
    PASS_SHARED,     /* a variable whose address is worked out in that way */
    PASS_ADDRESS,    /* a local in no data clause that is static, a lock, or named in `shared` */
    PASS_PRIVATE,    /* a loop counter whose value does not cross the task's border */
};

/* A function's parameter, or a variable from outside that a statement uses. */
typedef struct parameter {
    variable *variable;
    const char *name;
    const node *reference; /* an expression that names it */
    bool is_expression;    /* it stands for all of `reference`, a reduced member or element */
    bool is_watched;       /* a copy whose change must fail the task, since the program reads the original */
    bool is_copied_in;     /* a shared scalar that the body has as a local, for OpenMP to name */
    enum passing passing;
    slot *slot;
    section *anchor;
    quantity *offset; /* of the anchor in bytes, where the task cannot compute it */
    list *extents;    /* quantities: the variable sizes in its type */
} parameter;

/* Memory that the clauses read, such as v->n in in(v->x[0:v->n]). The task may read it too. */
typedef struct input {
    const node *node;
    place *place;
    bool needs_order; /* no section covers it */
    slot *slot;
} input;

typedef struct version {
    const directive *directive;
    const char *function;   /* NULL for a statement */
    const node *definition; /* the function or the statement, if this file has it */
    const node *body;
} version;

typedef struct task {
    const char *name; /* of the function, or made up */
    const directive *directive;
    struct task *outer;           /* the statement task around this one */
    list *versions;               /* its own, then those that implement it */
    list *parameters, *variables; /* of a function, in step */
    list *sections, *inputs, *slots;
    list *static_reads; /* uses of static variables in no clause, which check_version finds */
    bool has_extra_slots;
    CXCursor cursor; /* of the function */
    bool is_referenced;
} task;

typedef struct program {
    tree *tree;
    list *directives, *tasks, *omp_pragmas;
    GHashTable *functions; /* name to task */
    GHashTable *versions;  /* the names of the tasks and of the functions that implement one */
    GHashTable *summaries; /* name to what uses_collect knows of that function */
    GHashTable *waiters;   /* name to whether that function waits */
} program;

/* Reports errors to the source. */
program *program_read(tree *t, list *directives, bool has_openmp);

version *task_own_version(const task *t);
bool task_is_function(const task *t);
/* Whether weftcc writes the OpenCL kernel of some version. */
bool task_is_generated(const task *t);
bool version_is_generated(const version *v);
bool task_has_device(const task *t);
/* Whether a `shared` clause names it. */
bool task_shares(const task *t, const variable *v);
parameter *task_parameter(const task *t, const variable *v);
/* The parameter that `n` stands for, if any. */
parameter *task_parameter_at(const task *t, const node *n);
bool parameter_is_indirect(const parameter *p);
bool parameter_is_pointer_in_body(const parameter *p);
/* Whether only its name leads to a shared variable, so that the task may keep it in a register. */
bool parameter_is_unaliased(const parameter *p);
/* The innermost statement task whose statement holds `n`. */
task *task_around(const node *n);
/* Whether there is one. This works before that task is made. */
bool program_has_task_around(const program *p, const node *n);

#endif
