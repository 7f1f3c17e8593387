/* Whether two versions' results differ by no more than rounding explains. */
#ifndef WEFT_CHECK_AGREEMENT_H
#define WEFT_CHECK_AGREEMENT_H

#include "runtime/check/trial.h"

/* `a` and `b` are images. Only integers, floats and doubles are compared. */
bool agreement_holds(const struct stage *stage, const unsigned char *a, const unsigned char *b,
                     struct finding *finding);
/* Whether they are the same, bit for bit, in the outputs that cannot be compared otherwise. */
bool agreement_is_complete(const struct stage *stage, const unsigned char *a, const unsigned char *b);

#endif
