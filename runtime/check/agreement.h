/* Whether two versions' results differ by no more than rounding explains. */
#ifndef WEFT_CHECK_AGREEMENT_H
#define WEFT_CHECK_AGREEMENT_H

#include "runtime/check/trial.h"

/* `a` and `b` are images. Only integers, floats and doubles are compared. */
bool agreement_holds(const struct stage *stage, const unsigned char *a, const unsigned char *b,
                     struct finding *finding);

#endif
