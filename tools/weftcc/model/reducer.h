/* The operators of the reduce clause, in terms that C and OpenCL C share. */
#ifndef WEFTCC_REDUCER_H
#define WEFTCC_REDUCER_H

#include "syntax/type.h"

typedef struct reducer {
    const char *spelling, *name;
    const char *operation; /* for min and max, the comparison by which the right operand wins */
    const char *identity;  /* NULL if it is one end of the type's range */
    bool needs_integers;
} reducer;

/* NULL for the name of a user's weft_reducer. */
const reducer *reducer_find(const char *spelling);
const char *reducer_identity(const reducer *r, CXType type, const char *type_text);
/* An expression, which may evaluate its operands twice. */
const char *reducer_combine(const reducer *r, CXType type, const char *left, const char *right);
/* The definition, without a storage class, of the function that this expression calls, or NULL. */
const char *reducer_helper(const reducer *r, CXType type);

#endif
