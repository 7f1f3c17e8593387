/* Calcium in a piece of a cell: it diffuses, binds to four buffers, and leaves a store at release sites.
 * The units are nm, ms and micromolar. */
#ifndef CALCIUM_SCHEME_H
#define CALCIUM_SCHEME_H

#include <stdbool.h>

/* A buffer's field is the calcium that is bound to it. */
enum { FREE, STORE, CALMODULIN, ATP, DYE, TROPONIN, FIELDS };

typedef struct species {
    double diffusion, on, off, total;
} species;

/* The constants are those of a public simulator of subcellular calcium. */
static const species model[FIELDS] = {
    [FREE] = {220e3, 0, 0, 0},
    [STORE] = {73.3e3, 0, 0, 0},
    [CALMODULIN] = {22e3, 0.034, 0.238, 24},
    [ATP] = {140e3, 0.255, 45, 455},
    [DYE] = {42e3, 0.110, 0.110, 25},
    [TROPONIN] = {0, 0.0327, 0.0196, 70},
};

#define SPACING 30.0
#define STEP (SPACING * SPACING / (6 * 220e3))
#define STORE_SHARE 0.05   /* of the volume */
#define RELEASE_RATE 400.0 /* at which a site closes the gap between store and free calcium */

/* Release sites are cubes on a lattice. These count voxels. */
enum { SITE_PERIOD = 32, SITE_FIRST = 14, SITE_WIDTH = 4 };

/* A row of the grid holds all its voxels' first field, then their second, and so on, which suits vector units
 * and GPUs alike. A block is h x d whole rows, from (y, z) on, and this says where it lies. */
typedef struct block {
    int y, z, ny, nz;
} block;

/* Advances a block of rows of w voxels by STEP. `from` points to the corner of a halo of one number, row and
 * plane, which beyond a wall may hold any finite values. Without `reacts` there is only diffusion. */
void block_advance(int w, int h, int d, block at, bool reacts, bool is_urgent, int rows, int ld,
                   const double from[][rows][ld], double to[][rows][ld]);

/* Adds each field's sum to totals[0..FIELDS). */
void block_total(int w, int h, int d, int rows, int ld, const double values[][rows][ld], double *totals);

#endif
