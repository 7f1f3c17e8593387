/* Writes the C that the real compiler gets, as edits to the source. */
#ifndef WEFTCC_HOST_H
#define WEFTCC_HOST_H

#include "kernel/kernel.h"

typedef struct host {
    program *program;
    source *source;
    GString *tail;         /* goes after the user's code, where everything is declared */
    GString *head;         /* goes before it */
    GHashTable *kernels;   /* version to generated kernel */
    GHashTable *defined;   /* names of the reducers so far */
    bool optimises;        /* the compiler does, so inlining pays */
    bool fuses_regardless; /* of -ffp-contract=off */
    bool from_gcc;
    list *files; /* the OpenCL files that were read */
} host;

/* Makes each mention of a function task a submission. Adds the functions that do so to `functions`. */
void calls_redirect(host *h, list *functions);
/* Of the declaration whose name is at `offset`; empty for none. */
const char *function_parameters_at(const host *h, size_t offset);
void function_task_write(host *h, const task *t);
/* Inner tasks must be written before the ones around them. */
void statement_task_write(host *h, const task *t);
/* Of the function that the statement moves to; empty for none. `*locals` declares its private counters.
 * With `restricts`, pointers that nothing aliases say so. */
const char *statement_parameters(const task *t, bool restricts, const char **locals);
void wait_write(host *h, const directive *d);
/* Applies spelling_change within a statement task. */
void statement_task_rename(host *h, const task *t);

/* Statements that submit the task from `site`, or that make `call` if its condition is false. `site` is C for
 * a file and a line. */
const char *submission_write(host *h, const task *t, const char *site, const char *call);
const char *waiting_write(host *h, const list *sections, const char *site);
const char *site_of(const host *h, size_t offset);

/* Defines the function that reducer_combine calls, if there is one. */
void reducer_helper_define(host *h, const reducer *r, CXType type);
/* Defines the CPU version that reduces in that order, and returns its name. It takes the body's arguments,
 * and for each reduction its result, its accumulator and, if that varies, its length. */
const char *ordered_copy_write(host *h, const task *t, const version *v, const order *o);

void atomic_write(host *h, const atomic_statement *a);

bool compiler_fuses_regardless(const char *preprocessed);
/* Edits the C that the unit was made from, so that it rounds as the unit does. */
void rounding_match(host *h, const gen_unit *unit);

/* A string literal, with a line for each of the text's. */
const char *literal_lines(const char *text);
/* C that makes sure of the sizes that a device's code takes these structs to have. */
const char *records_assert(const list *records);

/* Of the file in an `opencl` clause. */
const char *opencl_path(const source *s, const directive *d);
bool opencl_includes(const char *content);

const char *kernel_object_address(const task *t);
/* Defines the task's weft_kernel and whatever it points to. `body` is the function that the CPU runs. */
void kernel_object_write(host *h, const task *t, const char *body);
/* Adds the versions that implement the task to its kernel, before main. */
void implementations_write(host *h, const task *t);

#endif
