/* Other compilers' pragmas, which stay in the text and have no nodes. */
#ifndef WEFTCC_PRAGMA_H
#define WEFTCC_PRAGMA_H

#include "syntax/node.h"

typedef struct foreign_pragma {
    size_t begin, end; /* of its line */
    const char *name;  /* its first two words, such as "omp simd" */
    const char *rest;
} foreign_pragma;

/* NULL if the line is not a pragma. */
foreign_pragma *pragma_at(const source *s, const source_line *line);
/* The one on the line before the statement, or NULL. */
foreign_pragma *pragma_before(const node *statement);

#endif
