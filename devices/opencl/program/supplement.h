/* Kernels added to a program once its signatures are known, for what the first build left open:
 * a probe that measures the types which are not built in, and wrappers that apply offsets for the kernels
 * whose headers could not be rewritten. */
#ifndef WEFT_OPENCL_SUPPLEMENT_H
#define WEFT_OPENCL_SUPPLEMENT_H

#include "signature.h"

/* Writes the kernels that the program needs, which are often none. */
void ocl_supplement_write(const ocl_signatures *all, ocl_text *supplement);

/* Completes the signatures from the program built with those kernels. */
int ocl_supplement_apply(ocl_device *device, cl_program program, ocl_signatures *all);

#endif
