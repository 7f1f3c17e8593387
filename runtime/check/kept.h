/* Memory that an ordinary wait hands back only for reading: that of distributed arrays, since other ranks may
 * hold copies. Only a wait that writes the whole of such a range hands it back for changing. */
#ifndef WEFT_CHECK_KEPT_H
#define WEFT_CHECK_KEPT_H

#include "runtime/shape/shape.h"

/* The range that has this byte. Its `run` is 0 if there is none. */
struct shape kept_range_at(uintptr_t address);

#endif
