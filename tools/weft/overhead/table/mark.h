/* Whether a table's decimal mark is a point or a comma. */
#ifndef OVERHEAD_MARK_H
#define OVERHEAD_MARK_H

#include "layout.h"

/* `rows` are those that hold runs. Exits if they disagree, or leave a number such as 1.234 in doubt. */
char mark_find(const struct layout *layout, const GPtrArray *rows);

#endif
