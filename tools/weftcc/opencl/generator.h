/* Turns C into OpenCL C 1.2. It knows syntax trees, and nothing of tasks or pragmas: a client makes a unit,
 * binds the names that come from outside, prints code or asks for functions, and adds its kernel at the end.
 * What a device cannot do faithfully is an error at the user's line.
 *
 * The user's names get a suffix, so that none is a keyword or a built-in of OpenCL C. Names that start with
 * weft_ and end in a letter or digit are the client's. */
#ifndef WEFTCC_GENERATOR_H
#define WEFTCC_GENERATOR_H

#include "model/atomic.h"
#include "model/reducer.h"
#include "syntax/node.h"

/* For an #if of the device's compiler. */
#define GEN_DEVICE_IS_CPU "defined(__x86_64__) || defined(__aarch64__) || defined(__powerpc64__)"

/* One program: the types, constants and functions that its code has needed so far. */
typedef struct gen_unit {
    tree *tree;
    GString *definitions; /* each after those that it needs */
    GHashTable *names;
    list *records;    /* CXType *: the host must agree on their sizes */
    list *products;   /* nodes: the floating-point multiplications, inner ones first */
    list *simd_loops; /* those that reduce */
    list *atomics;    /* the atomic statements */
    list *callers;    /* the functions being printed */
    list *needs;      /* text: the words that <weft/device.h> lists */
    bool shares_work;
    bool runs_alone;                            /* as one work-item */
    long local_bytes;                           /* of all that is WEFT_SHARED */
    const char *(*loop_hint)(const node *loop); /* the text to put before a for statement; may be NULL */
} gen_unit;

/* Every pointer is one to scalars. That to an array carries strides, which need not be the host's. */
typedef struct gen_pointer {
    const char *text;  /* binds as tightly as a name */
    const char *space; /* global, constant or private; NULL for a null pointer */
    CXType scalar;
    list *strides;     /* text: the scalars that each subscript but the last moves by */
    bool is_native;    /* `text` has the array type itself, and so takes C's own subscripts */
    const char *owner; /* which buffer it is in, if that is known */

    /* In a tile, the first `pitches` strides are the device's. Past them, arithmetic must stay in a row. */
    bool in_tile, is_detached;
    unsigned pitches;
    long row_length; /* in scalars, or 0 */

    /* For a name that stands for several buffers, `choice_depth` subscripts choose one. */
    const list *choices;
    unsigned choice_depth;
    list *subscripts;
} gen_pointer;

typedef struct gen_choice {
    gen_pointer *pointer;
    list *starts, *lengths; /* text, for its first dimensions */
} gen_choice;

/* Memory that is not an array. */
typedef struct gen_object {
    const char *text, *space;
    const gen_pointer *through;
} gen_object;

/* One function's names. */
typedef struct gen_scope {
    gen_unit *unit;
    const node *region;
    GHashTable *objects, *pointers; /* by node_key */
    GHashTable *names;
    list *short_parameters;
    GString *hoisted; /* declarations that must come before the code that has been printed */
    /* Lets the client print some nodes its own way; returns NULL for the others. */
    const char *(*intercept)(struct gen_scope *, const node *);
    void *client;
} gen_scope;

gen_unit *gen_unit_new(tree *t);
/* The start of the source, so it is asked for last. If `shares_work`, it defines WEFT_ALONE: whether the
 * first item of a group does all the group's work, in private memory. WEFT_SHARED, WEFT_ITEM, WEFT_ITEMS and
 * WEFT_BARRIER are the address space, an item's number, the group's size and its barrier, in either case. */
const char *gen_unit_text(const gen_unit *u);
void gen_unit_need(gen_unit *u, const char *word);
/* Adds a definition unless one was added under that name. */
void gen_unit_define(gen_unit *u, const char *name, const char *definition);

/* Defines the function that reducer_combine calls, if there is one. */
void gen_unit_define_reducer(gen_unit *u, const reducer *r, CXType type);

struct loop;
/* Defines what loop_count calls for that loop, if anything. */
void gen_unit_define_count(gen_unit *u, const struct loop *l);

/* A scalar, enum, struct or union, with the host's layout. Errors point at `at`. */
const char *gen_type(gen_unit *u, CXType type, const node *at);
/* The same, or an array of them. */
const char *gen_declare(gen_unit *u, CXType type, const char *name, const node *at);
/* Whether a kernel can take the type by value as it is. */
bool gen_type_is_passable(CXType type);
/* What a function is specialised on. */
typedef struct gen_argument {
    const gen_pointer
        *pointer;  /* NULL for another type. The call passes what gen_pointer_argument makes of it. */
    bool is_short; /* an integer that cannot stand for a tile's pitch */
} gen_argument;

/* The name of the function's copy for those arguments. */
const char *gen_function(gen_unit *u, const node *definition, const list *arguments, const node *at);
/* For `text` of that array or pointer type. */
gen_pointer *gen_pointer_native(const char *text, const char *space, CXType array);
const char *gen_pointer_argument(gen_scope *s, const gen_pointer *p, const node *at);

gen_scope *gen_scope_new(gen_unit *u, const node *region);
/* Gives a variable a name in the scope, and binds it there unless it is a pointer. */
const char *gen_scope_declare(gen_scope *s, const variable *v);
void gen_bind_object(gen_scope *s, const char *key, const char *text, const char *space);
void gen_bind_pointer(gen_scope *s, const char *key, gen_pointer *p);
/* Binds an array, or another object, that `text` names with its own type. */
void gen_bind(gen_scope *s, const char *key, const char *text, const char *space, CXType type);

/* Reports the pragmas in `code` that would order its work-items. */
void gen_pragmas_check(const gen_unit *u, const node *code);
/* An expression, or a statement without a closing semicolon. */
const char *gen_print(gen_scope *s, const node *n);
/* A whole statement and a newline, at no indentation. */
const char *gen_statement(gen_scope *s, const node *n);
gen_pointer *gen_pointer_of(gen_scope *s, const node *n);
gen_object gen_object_of(gen_scope *s, const node *n);

#endif
