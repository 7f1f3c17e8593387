/* A call of a skeleton: one pass over a domain, which evaluates a tree of terms for each element. Fusion
 * needs no work of its own, since nested maps are just a deeper tree. */
#ifndef WEFTCC_PASS_H
#define WEFTCC_PASS_H

#include "model/reducer.h"
#include "syntax/node.h"

#include <weft/skeletons.h>

/* What the call hands to the runtime. */
typedef struct pass_operand {
    enum weft_form_ form;
    enum weft_mode mode;
    bool is_shifted;
    size_t index;
    const node *node; /* its expression, which for a shift the amounts follow; NULL for a built-in identity */
    CXType type;      /* of an element */
    unsigned dimensions;
    long extents[3]; /* of a window, with the adjacent elements' first */
} pass_operand;

typedef struct term {
    enum weft_form_ form;
    const node *node;
    CXType type;
    CXType wanted; /* that of the parameter or the place that it goes to */
    pass_operand *operand;
    long dimension;
    const node *function; /* a definition */
    list *arguments;
} term;

typedef struct pass {
    const node *call;
    enum weft_form_ form;  /* the skeleton */
    enum weft_form_ shape; /* WEFT_EACH_, or the form of its target */
    list *operands;
    term *term;
    CXType type;         /* of a fold */
    const node *combine; /* its function, unless it is built in */
    bool combines_in_place, is_heavy, is_local;
    long dimensions;
} pass;

/* In the order of the text. The source gets the errors. */
list *passes_read(tree *t);
const char *pass_name(const pass *p);
/* NULL unless it folds with a built-in operator. */
const reducer *pass_reducer(const pass *p);
/* The N of `for (T i = 0; i < N; i++)`, or 0. */
long loop_length(const node *loop);

/* For passes_read. `whose` names the place that the term goes to, and an invalid `wanted` takes anything. */
term *term_read(pass *p, const node *n, CXType wanted, const char *whose);
pass_operand *operand_add(pass *p, enum weft_form_ form, enum weft_mode mode, const node *n, CXType type);
/* The form of a call of weft_skeleton_ or weft_term_, whichever `marker` names, or -1. */
int marker_form(const node *n, const char *marker);
/* The element type of a weft_array_of. If `n` is none, it is invalid, and an error if `user` is named. */
CXType array_element(const node *n, const char *user);
/* The definition that `n` names, or NULL after an error. */
const node *function_read(pass *p, const node *n);
CXType function_parameter(const node *function, size_t index);
CXType function_result(const node *function);

#endif
