/* Finding the kernels' headers in tokens that have not been preprocessed. This is guesswork from the
 * macros and typedefs in sight; the compiler's own account of the result decides what is relied on. */
#ifndef WEFT_OPENCL_HEADER_H
#define WEFT_OPENCL_HEADER_H

#include "token.h"

/* What a word brings to a declaration, be it a keyword, a macro or a typedef's name. */
enum ocl_trait { OCL_IS_KERNEL = 1, OCL_IS_POINTER = 2, OCL_IS_CONSTANT = 4, OCL_IS_LOCAL = 8 };

typedef struct ocl_header {
    const ocl_token *open, *close; /* around the parameters */
    const ocl_token *body;         /* the '{', or a prototype's ';' */
} ocl_header;

/* Starts as zeros. */
typedef struct ocl_outline {
    ocl_text words;
    ocl_text headers; /* of ocl_header, those inside macros too */
} ocl_outline;

typedef struct ocl_declarator {
    unsigned traits;
    const ocl_token *name, *last_star; /* either may be NULL */
} ocl_declarator;

/* False without memory. */
bool ocl_outline_read(ocl_outline *outline, const ocl_token *tokens);
void ocl_outline_free(ocl_outline *outline);

ocl_declarator ocl_declarator_read(const ocl_outline *outline, const ocl_token *from, const ocl_token *to);

#endif
