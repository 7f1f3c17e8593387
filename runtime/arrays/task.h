/* What the ways of submitting tasks on arrays share. */
#ifndef WEFT_ARRAYS_TASK_H
#define WEFT_ARRAYS_TASK_H

#include "spread.h"

/* Up to this many need no memory from the heap. */
enum { FEW_ITEMS = 16 };

static inline void keep_first(int *status, int later)
{
    if (*status == 0) *status = later;
}

/* As weft_array_submit. Unless `is_call`, it is part of a call that the ledger has already. */
int task_submit(weft_kernel *kernel, const weft_item *items, size_t count, bool is_call);
/* There is no memory for this many. */
int items_refuse(size_t count);

/* ---- each.c ---- */

bool items_name_each(const weft_item *items, size_t count);
int each_submit(weft_kernel *kernel, const weft_item *items, size_t count);

#endif
