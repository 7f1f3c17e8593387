/* Questions about a node of a syntax tree. */
#ifndef WEFTCC_NODE_H
#define WEFTCC_NODE_H

#include "syntax/tree.h"

void node_error(const node *n, const char *pattern, ...) G_GNUC_PRINTF(2, 3);
void node_diagnose(const node *n, enum warning kind, const char *pattern, ...) G_GNUC_PRINTF(3, 4);
/* Of the kind WARNING_SKELETON. */
void node_warning(const node *n, const char *pattern, ...) G_GNUC_PRINTF(2, 3);

/* The walk visits parents first. */
node *node_next(const node *n, const node *root);
node *node_after(const node *n, const node *root); /* skips the children of `n` */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name` */
#define WALK(name, root) for (node *name = (node *)(root); name; name = node_next(name, root))

node *node_child(const node *n, size_t index);
node *node_last(const node *n);
node *node_root(const node *n);
bool node_holds(const node *n, size_t offset);
/* Past the semicolon, if the statement has one. */
size_t node_statement_end(const node *n);
bool node_is_loop(const node *n);

bool node_is_implicit_cast(const node *n);
/* Both look through parentheses and implicit casts. */
node *node_strip(const node *n);
node *node_user(const node *n);

const char *node_text(const node *n);
/* Empty unless `n` is a unary, binary or assignment operator. */
const char *node_operator(const node *n);
bool node_is_unary(const node *n, const char *spelling);
bool node_is_binary(const node *n, const char *spellings);
bool node_is_arrow(const node *n);
/* An array itself, not a pointer. */
bool node_is_array(const node *n);
/* Splits a[i], i[a] and *a. `*index` is NULL for the last. Returns NULL for anything else. */
node *node_indexed(const node *n, node **index);
/* The assignment, increment or decrement that `n` is the target of, or NULL. */
node *node_assignment(const node *n);
/* It calls nothing and assigns nothing. */
bool node_is_pure(const node *root);
/* It is or holds only operands that are there for their types. */
bool node_only_gives_type(const node *n);
bool node_is_null(const node *n);
bool node_integer(const node *n, long *value);
/* The declaration of the function that a call names, or a null cursor. */
CXCursor node_callee(const node *call);
node *node_initializer(const node *declarator);
/* Equal for two expressions that are written alike and name the same variables. */
const char *node_key(const node *n);

/* The text of `n`, with each child replaced by what `print` makes of it. */
typedef const char *node_printer(const node *n, void *context);
const char *node_print_children(const node *n, node_printer *print, void *context);

const char *variable_key(const variable *v);
bool variable_is_array(const variable *v);
/* Whether code in `region` assigns to any part of `v` itself, or takes its address. */
bool variable_changes_in(const variable *v, const node *region);
bool variable_is_named_in(const variable *v, const node *region);
/* Whether each mention of `v` is in a for loop that starts by setting it, and is not around `statement`. */
bool variable_only_counts_in(const variable *v, const node *statement);
/* The first value other than 0 that a local variable is given, or NULL. */
const node *variable_origin(const variable *v);

#endif
