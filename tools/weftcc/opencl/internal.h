/* What the generator's files share. */
#ifndef WEFTCC_GENERATOR_INTERNAL_H
#define WEFTCC_GENERATOR_INTERNAL_H

#include "opencl/generator.h"

/* Reports that a device cannot have `what`, and returns text to go on with. */
const char *gen_refuse(const node *at, const char *what);
/* A name that nothing else in the unit has. */
const char *gen_unit_name(gen_unit *u, const char *key, const char *stem);
/* The value of a constant expression as a literal, or NULL. */
const char *gen_fold(gen_unit *u, const node *n);
const char *gen_call(gen_scope *s, const node *call);
/* `plain` prints the statement where nothing else can reach its target. */
const char *gen_atomic(gen_scope *s, const atomic_statement *a, const char *plain(gen_scope *, const node *));
/* Whether nothing uses the value of `n`. May miss some such expressions. */
bool gen_is_discarded(const node *n);
const char *gen_literal(gen_scope *s, const node *n);
const char *gen_statement_expression(gen_scope *s, const node *n);
/* NULL unless it calls memcpy, memmove, memset or sincos. */
const char *gen_memory_call(gen_scope *s, const node *call);
/* What leads from a struct to its member, through any anonymous ones. */
const char *gen_member(CXCursor field);
/* Correctly rounded. */
const char *gen_float_quotient(const char *dividend, const char *divisor);
/* Binds a variable that nobody has bound, which must be a constant. */
void gen_bind_constant(gen_scope *s, const node *reference);

/* One that can be stored or passed. */
gen_pointer *gen_pointer_flatten(gen_scope *s, const gen_pointer *p, const node *at);
/* What a variable or parameter called `name` is, once it holds `p`. */
gen_pointer *gen_pointer_stored(const gen_pointer *p, const char *name);
/* `value` as the new value of `target`. */
const char *gen_pointer_assign(gen_scope *s, const gen_pointer *target, const node *value);
gen_pointer *gen_pointer_variable(gen_scope *s, const variable *v, const node *at);
/* `sign` is + or -, and a missing `by` is 0. */
gen_pointer *gen_pointer_move(gen_scope *s, const gen_pointer *p, const char *sign, const node *by);
/* p[index]: a pointer to the row if there are strides left, or else one whose `text` is the element. */
gen_pointer *gen_pointer_index(gen_scope *s, const gen_pointer *p, const node *index, const node *at);
bool gen_offset_is_short(gen_scope *s, const gen_pointer *p, const node *n);
void gen_row_check(gen_scope *s, const gen_pointer *p, const node *by);
const char *gen_operand(gen_scope *s, const node *n);

#endif
