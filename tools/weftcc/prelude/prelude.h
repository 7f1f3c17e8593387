/* What translated code calls. The build preprocesses this file, and weftcc puts the result at the top of each
 * file with a pragma. It comes before the user's feature macros and types, so it includes no C library
 * header: the two beside it stand in for those. */
#include <weft.h>

extern int weft_print_(int file, const char *format, ...) __asm__("dprintf");
extern void weft_exit_(int status) __asm__("exit") __attribute__((noreturn));

WEFT_INLINE_ weft_item weft_run_(int mode, int type, size_t size, void *p, size_t n)
{
    return weft_box_(weft_item_(WEFT_ITEM_1D, mode, type, size), p, n, 1, 1, 0, 0);
}

WEFT_INLINE_ weft_item weft_tile_(int mode, int type, size_t size, void *p, size_t nx, size_t ny, size_t ld)
{
    return weft_box_(weft_item_(WEFT_ITEM_2D, mode, type, size), p, nx, ny, 1, ld, 0);
}

WEFT_INLINE_ weft_item weft_brick_(int mode, int type, size_t size, void *p, size_t nx, size_t ny, size_t nz,
                                   size_t ld, size_t plane)
{
    return weft_box_(weft_item_(WEFT_ITEM_3D, mode, type, size), p, nx, ny, nz, ld, plane);
}

/* The version's geometry function replaces it. */
WEFT_INLINE_ weft_item weft_some_grid_(void)
{
    return weft_grid(1);
}

/* A pragma has no result to check, and going on would use data that was never computed. */
WEFT_INLINE_ void weft_require_(int status, const char *file, long line)
{
    if (__builtin_expect(status == 0, 1)) return;
    weft_print_(2, "%s:%ld: error: the wait failed: %s\n", file, line, weft_error());
    weft_exit_(1);
}

WEFT_INLINE_ void weft_wait_after_main_(const weft_item *site)
{
    weft_require_(weft_wait(), site->as.site.file, site->as.site.line);
}

/* How often a counter steps before it lies `span` or more past `at`, if it wraps to 0 after `mask`. */
WEFT_INLINE_ size_t weft_turns_(size_t at, size_t span, size_t step, size_t mask)
{
    size_t turns = 0, end = at + span, run;
    for (; at < end && turns <= mask; at = (at + run * step) & mask) turns += run = (end - at - 1) / step + 1;
    return turns;
}

/* Leaves the driver some choice of work-groups, and few distinct ones to compile for. */
WEFT_INLINE_ void weft_grid_round_(size_t grid[3])
{
    size_t unit = grid[0] >= 1024 ? 64 : grid[0] >= 64 ? 16 : 1;
    grid[0] = (grid[0] + unit - 1) / unit * unit;
}

/* Turns counts of iterations into enough groups to fill a large GPU, and no more. */
WEFT_INLINE_ void weft_grid_spread_(size_t grid[3], size_t group[3], size_t iterations_an_item)
{
    size_t groups = 1024, items = 128, share = items * iterations_an_item, d;
    grid[0] = grid[0] / share + (grid[0] % share != 0);
    for (d = 0; d < 3; d++) {
        if (grid[d] > groups) grid[d] = groups;
        if (grid[d]) groups /= grid[d];
        group[d] = d ? 1 : items;
    }
    grid[0] *= items;
}

/* Runs before main, once in each file that has the version. It goes first, so that devices prefer it. */
WEFT_INLINE_ void weft_version_add_(weft_kernel *kernel, weft_version added)
{
    size_t i, count = kernel->version_count;
    weft_version *versions;
    for (i = 0; i < count; i++)
        if (__builtin_strcmp(kernel->versions[i].name, added.name) == 0 && kernel->versions[i].opencl &&
            added.opencl && __builtin_strcmp(kernel->versions[i].opencl, added.opencl) == 0)
            return;
    /* The old list may be static. It stays reachable from behind the new one. */
    versions = __builtin_malloc((count + 2) * sizeof *versions);
    if (!versions) return;
    for (i = 0; i < count; i++) versions[i + 1] = kernel->versions[i];
    versions[0] = added;
    versions[count + 1].name = (const char *)kernel->versions;
    kernel->versions = versions;
    kernel->version_count = count + 1;
}
