/* What the rest of the API needs of waiting. */
#ifndef WEFT_API_WAIT_H
#define WEFT_API_WAIT_H

#include <stdint.h>

/* weft_wait, but failures stay if one of them is of an order before `settle_from`. */
int wait_for_all(uint64_t settle_from);

#endif
