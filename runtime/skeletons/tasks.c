/* Cutting a skeleton's regions into tasks. Cuts are made by halving, so those of successive skeletons nest,
 * and a task waits for few others.
 *
 * A fold's partial results decide its rounding, so the elements that each covers depend on the regions alone.
 * The workers and devices decide only how many of them a task takes. */
#include "runtime/arrays/layout.h"
#include "tally.h"

#include <string.h>

enum {
    FEW_TASKS = 8,
    MANY_TASKS = 64,
    TASKS_A_DEVICE = 4,
    /* In elements: what is worth a work-group of a fold, what is worth a task, and what hides its cost. */
    LEAST_IN_GROUP = 8192,
    LEAST_LIGHT = 32768,
    LEAST_RECORDED = 2048,
    LEAST_HEAVY = 16,
    AMPLE_LIGHT = 131072,
    AMPLE_HEAVY = 1024,
    HEAVY_SHARES = 256,
    NOMINAL_WORKERS = 4,
    LONG_ROW = 2048,
    CUT_UNIT = 64,
    /* Of all the operands of a task, so that data larger than a device can pass through it. */
    MOST_BYTES = 8 << 20,
    MOST_BYTES_ON_DEVICE = 64 << 20,
};

static int chosen_processors;

int weft_skeletons_on(int processors)
{
    if (processors & ~(WEFT_CPU | WEFT_OPENCL))
        return weft_refuse(NULL, 0, WEFT_EINVAL, "weft_skeletons_on takes WEFT_CPU, WEFT_OPENCL or 0, not %d",
                           processors);
    chosen_processors = processors == (WEFT_CPU | WEFT_OPENCL) ? 0 : processors;
    return 0;
}

/* One walk through the tasks. */
struct sweep {
    struct run *run;
    size_t grain;
    size_t fixed_grain;  /* the same on every machine */
    weft_kernel *kernel; /* NULL only to count */
    const struct tally *tally;
    size_t tasks, partials;
};

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t power_of_two_within(size_t n)
{
    size_t power = 1;
    while (power <= n / 2) power *= 2;
    return power;
}

/* The most elements whose operands fit in that many bytes, and at least one. */
static size_t elements_within(const weft_pass_ *pass, size_t room)
{
    size_t bytes = 0;
    for (size_t i = 0; i < pass->count; i++)
        if (pass->operands[i].form >= WEFT_ELEMENT_) bytes += pass->operands[i].size;
    return bytes ? larger(room / bytes, 1) : SIZE_MAX;
}

/* Each worker gets a few tasks, and more if those are still long, so that the last ones end together. With no
 * workers, the tasks are for devices. */
static size_t grain_choose(const struct run *run, size_t workers, size_t least_light)
{
    size_t elements = 0, least = run->pass->is_heavy ? LEAST_HEAVY : least_light;
    for (size_t r = 0; r < run->region_count; r++) elements += size_volume(run->regions[r].size);
    /* Halves are not quite equal, and that alone should not double their number. */
    elements += elements / 4;
    size_t grain, most = MOST_BYTES;
    if (!workers) {
        size_t devices = larger((size_t)weft_device_count(), 1);
        grain = devices > 1 || weft_ranks() > 1 ? elements / (TASKS_A_DEVICE * devices) : elements;
        most = MOST_BYTES_ON_DEVICE;
    } else {
        size_t share = elements / workers;
        grain = larger(smaller(share / FEW_TASKS, run->pass->is_heavy ? AMPLE_HEAVY : AMPLE_LIGHT),
                       share / MANY_TASKS);
    }
    return smaller(larger(grain, least), elements_within(run->pass, most));
}

/* For a total or a scan, and the whole region. Shares are consecutive runs of its elements. */
static void shares_choose(const weft_pass_ *pass, const size_t size[3], size_t share[3])
{
    size_t wanted = LEAST_IN_GROUP;
    if (pass->is_heavy)
        wanted = smaller(larger(size_volume(size) / HEAVY_SHARES, LEAST_HEAVY), WEFT_FOLD_ITEMS_);
    wanted = smaller(wanted, elements_within(pass, MOST_BYTES));
    if (wanted < LEAST_IN_GROUP) wanted = power_of_two_within(wanted);
    for (int d = 0; d < 3; d++) {
        share[d] = pass->shape == WEFT_RUNNING_ ? WEFT_SCAN_SHARE_ : smaller(size[d], wanted);
        wanted = larger(wanted / size[d], 1);
    }
}

/* Returns the number of the task's partial results. By row or column, it has one for each. */
static size_t groups_count(const weft_pass_ *pass, weft_frame_ *frame, size_t groups[3])
{
    for (int d = 0; d < 3; d++) {
        if (pass->shape != WEFT_TOTAL_ && pass->shape != WEFT_RUNNING_)
            frame->share[d] = d == (pass->shape == WEFT_BY_COLUMN_) ? frame->size[d] : 1;
        groups[d] = divide_up(frame->size[d], frame->share[d]);
    }
    return pass->shape == WEFT_EACH_ ? 0 : size_volume(groups);
}

/* Few distinct work-groups, since a driver may compile the kernel again for each. */
static weft_item *geometry_add(const struct sweep *sweep, const size_t size[3], const size_t groups[3],
                               weft_item *item)
{
    const weft_pass_ *pass = sweep->run->pass;
    if (pass->shape == WEFT_TOTAL_ || pass->shape == WEFT_BY_ROW_) {
        *item++ = weft_grid(groups[0] * WEFT_FOLD_ITEMS_, groups[1], groups[2]);
        *item++ = weft_workgroup(WEFT_FOLD_ITEMS_, 1, 1);
        return item;
    }
    const size_t *grid = pass->shape == WEFT_EACH_ || sweep->kernel == &pass->carry ? size : groups;
    size_t items = pass->is_heavy || grid == groups ? 64 : 256;
    size_t across = grid[0] >= items || grid[1] == 1 ? items : 16;
    *item++ = weft_grid(grid[0], grid[1], grid[2]);
    *item++ = weft_workgroup(across, items / across, 1);
    return item;
}

/* A contiguous box goes as a plain access and two values, which costs the runtime less. */
static weft_item *box_add(struct box box, enum weft_mode mode, weft_item *item)
{
    if (!box_is_contiguous(&box)) {
        *item++ = box_item(&box, 3, mode);
        return item;
    }
    *item++ = run_access(box.data, box.element, size_volume(box.size), mode);
    *item++ = weft_value(box.ld);
    *item++ = weft_value(box.plane);
    return item;
}

static weft_item *operand_add(const struct run *run, size_t i, const struct region *region,
                              const weft_frame_ *frame, enum weft_mode mode, weft_item *item)
{
    const weft_operand_ *operand = &run->pass->operands[i];
    if (operand->form >= WEFT_ELEMENT_) {
        size_t size[3];
        for (int d = 0; d < 3; d++) size[d] = frame->size[d] + 2 * operand->radius[d];
        return box_add(box_part(region->views[i].box, frame->offset, size), mode, item);
    }
    if (operand->form >= WEFT_ALL_) {
        const struct box *box = operand->form == WEFT_PART_ ? &region->views[i].box : &run->wholes[i].box;
        *item++ = run_access(box->data, operand->size, size_volume(box->size), WEFT_IN);
    } else if (operand->form == WEFT_RESULT_) {
        *item++ = run_access(run->arguments[i], operand->size, 1, WEFT_IN);
    } else if (operand->form == WEFT_VALUE_) {
        *item++ = run_value(run, i);
    }
    return item;
}

static void task_submit(struct sweep *sweep, const struct region *region, weft_frame_ frame)
{
    struct run *run = sweep->run;
    const weft_pass_ *pass = run->pass;
    size_t groups[3], partials = groups_count(pass, &frame, groups), first = sweep->partials,
                      index = sweep->tasks++;
    sweep->partials += partials;
    if (!sweep->kernel) return;

    bool carries = sweep->kernel == &pass->carry;
    for (int d = 0; d < 3; d++) frame.origin[d] = region->origin[d] + frame.offset[d];
    weft_item items[3 * WEFT_MOST_OPERANDS_ + 6], *item = items;
    *item++ = weft_value_(&frame, sizeof frame, _Alignof(weft_frame_), WEFT_TYPE_OTHER);
    for (size_t i = 0; i < (carries ? 1 : pass->count); i++)
        item = operand_add(run, i, region, &frame, carries ? WEFT_INOUT : pass->operands[i].mode, item);
    if (partials) {
        char *block = sweep->tally->block;
        size_t slot = sweep->tally->is_spread        ? frame.origin[pass->shape == WEFT_BY_ROW_]
                      : pass->shape == WEFT_RUNNING_ ? region->number
                                                     : 0;
        if (!carries) tally_note(sweep->tally, index, (struct entry){slot, partials});
        *item++ = run_access(block ? block + first * pass->op.size : NULL, pass->op.size, partials,
                             carries ? WEFT_IN : WEFT_OUT);
    }
    item = geometry_add(sweep, frame.size, groups, item);
    if (chosen_processors) *item++ = weft_on(chosen_processors);
    *item++ = run->site;
    run_note(run, weft_submit(sweep->kernel, items, (size_t)(item - items)));
}

/* The dimension to halve the box along, or -1. A cut across a row or a column that is being folded adds a
 * partial result, so those cuts come first, and follow the fixed grain. */
static int cut_dimension(const struct sweep *sweep, const weft_frame_ *frame)
{
    const size_t *size = frame->size;
    int shape = sweep->run->pass->shape;
    if (shape == WEFT_BY_ROW_ && size[0] > sweep->fixed_grain) return 0;
    if (shape == WEFT_BY_COLUMN_ && size[1] > 1 && size[1] * smaller(size[0], LONG_ROW) > sweep->fixed_grain)
        return 1;
    if (size_volume(size) <= sweep->grain) return -1;
    if (shape == WEFT_BY_ROW_) return size[1] > 1 ? 1 : -1;
    if (shape == WEFT_BY_COLUMN_) return size[0] > LONG_ROW || size[1] == 1 ? 0 : -1;
    int d = 2;
    while (d >= 0 && size[d] <= frame->share[d]) d--;
    return d;
}

static void box_cut(struct sweep *sweep, const struct region *region, weft_frame_ frame)
{
    int d = cut_dimension(sweep, &frame);
    if (d < 0) {
        task_submit(sweep, region, frame);
        return;
    }
    size_t length = frame.size[d], half = length / 2, share = frame.share[d];
    if (share > 1)
        half = divide_up(length, share) / 2 * share;
    else if (d == 0 && half > LONG_ROW)
        half -= half % CUT_UNIT;
    frame.size[d] = half;
    box_cut(sweep, region, frame);
    frame.offset[d] += half;
    frame.size[d] = length - half;
    box_cut(sweep, region, frame);
}

static void sweep_make(struct sweep *sweep, weft_kernel *kernel)
{
    const struct run *run = sweep->run;
    sweep->kernel = kernel;
    sweep->tasks = sweep->partials = 0;
    for (size_t r = 0; r < run->region_count; r++) {
        weft_frame_ frame = {.share = {1, 1, 1}};
        memcpy(frame.size, run->regions[r].size, sizeof frame.size);
        memcpy(frame.whole, run->size, sizeof frame.whole);
        if (run->pass->shape == WEFT_TOTAL_ || run->pass->shape == WEFT_RUNNING_)
            shares_choose(run->pass, frame.size, frame.share);
        box_cut(sweep, &run->regions[r], frame);
    }
}

static void fold_submit(struct sweep sweep)
{
    weft_pass_ *pass = sweep.run->pass;
    if (pass->shape == WEFT_BY_ROW_ || pass->shape == WEFT_BY_COLUMN_)
        sweep.fixed_grain = grain_choose(sweep.run, NOMINAL_WORKERS, LEAST_LIGHT);
    sweep_make(&sweep, NULL);
    struct tally tally = tally_create(sweep.run, sweep.partials, sweep.tasks);
    sweep.tally = &tally;
    sweep_make(&sweep, &pass->kernel);
    tally_close(sweep.run, &tally);
    if (pass->shape == WEFT_RUNNING_) sweep_make(&sweep, &pass->carry);
    run_release(tally.block, tally.bytes);
}

/* A plan makes tasks cheaper, and keeps their data in place. */
static bool may_be_planned(const weft_pass_ *pass)
{
    return weft_recording() && weft_ranks() == 1 &&
           (chosen_processors == WEFT_CPU || pass->kernel.version_count == 0 || weft_device_count() == 0);
}

int weft_pass_run_(weft_pass_ *pass, const void *const *arguments)
{
    struct run run = {.pass = pass, .arguments = arguments, .site = weft_site_(pass->file, pass->line)};
    bool is_sound = run_check(&run);
    if (is_sound && regions_find(&run)) {
        size_t workers = chosen_processors == WEFT_OPENCL ? 0 : larger((size_t)weft_worker_count(), 1);
        size_t least = may_be_planned(pass) ? LEAST_RECORDED : LEAST_LIGHT;
        struct sweep sweep = {.run = &run, .grain = grain_choose(&run, workers, least)};
        if (pass->shape == WEFT_EACH_)
            sweep_make(&sweep, &pass->kernel);
        else
            fold_submit(sweep);
    } else {
        run_poison_outputs(&run);
    }
    if (is_sound) regions_release(&run);
    return run.status;
}
