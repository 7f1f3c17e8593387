/* An OpenCL layer that makes the devices under it pose as discrete GPUs, counts what is asked of them,
 * injects faults, and aborts on what a CPU driver forgives and a GPU does not.
 *
 * Load it with OPENCL_LAYERS=path/libgpu-layer.so. Each field of gpu_layer_settings starts from the
 * variable GPU_LAYER_ followed by its name in capitals. Numbers may end in K, M or G. A test that links
 * the same file can also use the functions below.
 *
 * It aborts on:
 *   - using a buffer on one queue while another may change it, in any of its bytes;
 *   - waiting on, or polling, a command whose queue has not been flushed;
 *   - releasing a read's event after seeing it complete but without waiting for it;
 *   - waiting for a command that is behind a failed one;
 *   - a slice pitch that is not a multiple of the row pitch, or too small;
 *   - a sub-buffer that does not start at a multiple of the alignment;
 *   - two live buffers that wrap the same host memory;
 *   - an empty grid, a work-group that is too large or does not divide the grid;
 *   - more than 48 KiB of local memory, or a `constant` pointer to a buffer above 64 KiB;
 *   - a context with several devices, or an event from another context;
 *   - blocking or building in a callback;
 *   - a released object, or one made by a call that the layer does not know (images, OpenCL 2);
 *   - any call in a process forked after OpenCL started.
 * A kernel counts as changing every buffer that it has a non-const pointer to.
 *
 * As on a GPU, memory is found at a buffer's first use, a program made from a binary does not describe its
 * arguments, and a failed command gets no callback. A buffer that wraps host memory works on a copy, as the
 * specification allows, so that only a read brings its changes to the host. */
#ifndef GPU_LAYER_H
#define GPU_LAYER_H

#include <stdbool.h>
#include <stdint.h>

#define GPU_LAYER_API __attribute__((visibility("default")))

typedef struct gpu_layer_settings {
    uint64_t memory;         /* of each device; 4G */
    uint64_t largest_buffer; /* 0 for a quarter of the memory */
    uint64_t largest_group;  /* 256 */
    uint64_t alignment;      /* of sub-buffers, and of host memory that is used in place; 512 */
    uint64_t unified;        /* 1 says that the device shares the host's memory */

    /* Each device has an engine for uploads, one for kernels and one for downloads. A command starts when it
     * is flushed, its predecessors have ended and its engine is free. Waiting for it sleeps. */
    uint64_t kernel_us;
    uint64_t transfer_us_per_mib;
    uint64_t callback_delay_us;
    uint64_t wrap_us; /* for which making a buffer of host memory blocks, as pinning its pages would */

    /* Calls and commands count from 1, and 0 means never. Retains and releases neither count nor fail.
     * Nor does a poll count that finds its command unfinished, since there may be any number of those. */
    uint64_t fail_call;    /* this call fails, with CL_OUT_OF_RESOURCES */
    uint64_t fail_from;    /* this call and all later ones fail */
    uint64_t fail_command; /* this command is accepted and then fails; those behind it never end */
    uint64_t fail_every;   /* so does each command whose number is a multiple of this */
    uint64_t refuse_every; /* one in so many attempts to enqueue is refused */
    uint64_t lose_at;      /* from this call on, one device fails its calls and unfinished commands */
    uint64_t lose_device;  /* which, in the order that clGetDeviceIDs lists them from 0 */

    uint64_t lenient;     /* 1 counts a broken rule and goes on, in place of aborting */
    uint64_t check_leaks; /* 1 makes objects that are alive at exit a broken rule */
    uint64_t report;      /* 1 prints the counts to stderr at exit */
} gpu_layer_settings;

/* Totals over all devices. */
typedef struct gpu_layer_counts {
    uint64_t calls, commands;
    uint64_t uploaded, downloaded, copied; /* bytes; `copied` is within a device */
    uint64_t pageable;                     /* transferred bytes that were not in pinned memory */
    uint64_t launches;
    uint64_t builds, binary_builds; /* from source, and from a binary */
    uint64_t arguments_set, flushes, events_awaited /* in wait lists */, callbacks;
    uint64_t waits; /* for a command, by the host */
    uint64_t live_objects;
    uint64_t memory_used, peak_memory; /* the peak is that of any one device */
    uint64_t violations;
} gpu_layer_counts;

/* Whether the loader has taken the layer on, which it does at the first OpenCL call. */
GPU_LAYER_API bool gpu_layer_is_active(void);

GPU_LAYER_API gpu_layer_settings gpu_layer_get(void);
/* Also brings back a lost device, for contexts made from now on. */
GPU_LAYER_API void gpu_layer_set(const gpu_layer_settings *changed);
GPU_LAYER_API gpu_layer_counts gpu_layer_count(void);
/* The last broken rule, or "". */
GPU_LAYER_API const char *gpu_layer_violation(void);

/* Ends the simulated time of all queued commands now. With a very long `kernel_us`, a test can so hold
 * kernels for just as long as it wants. */
GPU_LAYER_API void gpu_layer_hurry(void);

/* Changes one of the layer's settings, which has no effect without the layer. */
#define LAYER_SET(field, value)                        \
    do {                                               \
        gpu_layer_settings changed_ = gpu_layer_get(); \
        changed_.field = (value);                      \
        gpu_layer_set(&changed_);                      \
    } while (0)

/* Long enough that only gpu_layer_hurry ends a command. */
#define FOREVER_US 3600000000ULL

#endif
