/* The code of a pass. One text serves as C and as OpenCL C, but for types, calls and the outer loops.
 *
 * It finds the element at weft_x, weft_y and weft_z in the task's box. Operand 3 is weft_a3, with the
 * pitches weft_ld3 and weft_plane3. */
#ifndef WEFTCC_SKELETON_CODE_H
#define WEFTCC_SKELETON_CODE_H

#include "opencl/generator.h"
#include "skeleton/pass.h"

typedef struct coder {
    const pass *pass;
    gen_unit *unit; /* NULL for the host */
    unsigned temporaries;
} coder;

/* Without qualifiers. */
const char *code_type(const coder *c, CXType type);
/* The element of an operand that has the pass's shape. */
const char *code_element(const pass_operand *o);
/* Adds the statements that evaluate the pass's term, and returns its value. */
const char *code_evaluate(coder *c, GString *out);
/* A statement. `into` is private memory on a device, and with `is_private` so is `value`. */
const char *code_accumulate(const coder *c, const char *into, const char *value, bool is_private);
const char *code_combine(const coder *c, const char *left, const char *right);

/* A number, or the members of a small struct of numbers. NULL for anything else. */
typedef struct leaf {
    const char *suffix;
    CXType type;
} leaf;
list *code_leaves(const coder *c);

/* For the loops of element functions on a device. */
const char *code_loop_hint(const node *loop);

/* How many work-items share a fold along rows; 0 for the other shapes. */
long code_lanes(const pass *p);

/* The body of the pass's kernel, or of the one that ends a scan. */
const char *code_loops(coder *c, bool carries);

#endif
