/* The sequential interpreter's side of a distributed array: one plain array, held by every rank. */
#ifndef ARRAYS_MODEL_H
#define ARRAYS_MODEL_H

#include "blend.h"
#include <stdbool.h>
#include <weft/arrays.h>

enum { MAX_ELEMENT = 12, MAX_HALO = 3, MAX_ELEMENTS = 2200, MAX_HALOED = 7000 };

typedef struct model {
    weft_array *array;
    weft_layout layout;
    size_t count;
    uint8_t fill[MAX_ELEMENT], bytes[MAX_ELEMENTS * MAX_ELEMENT];
    bool poisoned[MAX_ELEMENTS];
} model;

extern uint64_t random_state;
uint32_t random_below(size_t limit);

/* With `twin`, it is cut and spread as that one is. */
void model_create(model *m, int dimensions, bool may_skip_corners, const model *twin);
/* The piece in place. */
view model_view(model *m, const weft_piece *piece);
/* Copies the piece, and its halo if asked, to `packed`. Returns whether any of that is poisoned. */
bool model_read(const model *m, const weft_piece *piece, bool halo, uint8_t *packed);
void model_poison(model *m, const weft_piece *piece, bool poisoned);

#endif
