/* Tasks on an array that has a twin, on which each of them is also run at once as a plain call. */
#ifndef TEST_PROGRAMS_H
#define TEST_PROGRAMS_H

#include "layer/gpu_layer.h"
#include "support.h"

enum { CELLS = 1 << 18, CELL = sizeof(unsigned) };

/* Aligned for use in place. Positions and counts below are in cells. */
extern unsigned cells[CELLS];
/* How long each CPU version sleeps, so that devices get a share of the tasks. */
extern long cpu_delay_ns;

/* Fills the first `count` cells, which are those in use, and starts the runtime on all devices. */
void programs_start(size_t count, weft_config config);
/* Also checks that no OpenCL object is left. */
void programs_stop(void);
void cells_fill(void);
bool cells_are_right(void);
/* Waits, and checks the cells. */
void programs_finish(void);

void stir_submit(size_t from, size_t to, size_t count, weft_item where);
void tally_submit(size_t from, size_t count, size_t sum, weft_item where);
/* On square tiles of a matrix. */
void update_submit(size_t order, size_t ld, size_t a, size_t b, size_t c, weft_item where);
/* `from` and `to` are where the result starts in each grid. */
void line_submit(size_t from, size_t to, size_t count, weft_item where);
void box_submit(size_t from, size_t to, const size_t size[3], size_t ld, size_t plane, weft_item where);

size_t occurrences(const char *text, const char *fragment);

#endif
