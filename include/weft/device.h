/* The interface between the runtime and a kind of processor. Built-in back ends see only this. */
#ifndef WEFT_DEVICE_H
#define WEFT_DEVICE_H

#include <stdbool.h>
#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_BACKEND_ABI 1

typedef struct weft_device_info {
    char name[128], driver[128];
    const char *type;   /* "GPU", "accelerator" or "CPU" */
    bool on_host_cores; /* it competes with the CPU workers */
    size_t memory, largest_buffer;
    size_t borrow_alignment; /* of host memory that it can use in place; 0 if it shares none */
} weft_device_info;

/* What the runtime lends to a device for as long as it is open. */
typedef struct weft_device_host {
    void *self;
    const char *cache;     /* folder for built programs, which may not exist yet; NULL for none */
    size_t memory_limit;   /* the back end's own staging fits in this, beside the buffers; 0 for no limit */
    bool blocking_kernels; /* `launch` waits for each kernel, so that only transfers overlap */
    /* Reports a finished command. Called only from inside `poll`. */
    void (*completed)(void *self, void *tag);
    /* Asks for a `poll` soon. Any thread may call it until `close` returns, and it never blocks. */
    void (*wake)(void *self);
    /* NULL unless times are wanted. A device that knows them calls it just before `completed`: the command
     * ran for `ns`, or 0 if that is unknown, and ended `ns_ago`. */
    void (*timed)(void *self, uint64_t ns, uint64_t ns_ago);
} weft_device_host;

/* One end of a copy. Pitches are in bytes, and `plane` need not be a multiple of `row`. A pitch is
 * meaningless where its count is 1. */
typedef struct weft_copy_end {
    void *buffer;  /* NULL for host memory */
    size_t offset; /* in the buffer, or the host address */
    size_t row, plane;
} weft_copy_end;

/* `planes` x `rows` runs of `run` bytes, none of them 0, to or from the host or between two buffers. */
typedef struct weft_copy {
    weft_copy_end to, from;
    size_t run, rows, planes;
} weft_copy;

enum weft_argument_kind { WEFT_ARGUMENT_BUFFER, WEFT_ARGUMENT_VALUE, WEFT_ARGUMENT_LOCAL };

/* A pitch is an unsigned value of 8 bytes. Several arguments may name one buffer. */
typedef struct weft_argument {
    enum weft_argument_kind kind;
    enum weft_type type; /* of the value or the element */
    bool writes;
    size_t size;  /* bytes of the value, of the local memory, or of an element (0 for a workspace) */
    void *buffer; /* NULL for a count of 0, and during `prepare` */
    size_t offset;
    size_t extent; /* bytes from `offset` to the end of the access; 0 for the rest of the buffer */
} weft_argument;

typedef struct weft_launch {
    const weft_kernel *kernel;
    void *const *arg; /* as a CPU version gets them; a device reads only the values */
    const weft_argument *arguments;
    size_t count;
    void **memo;         /* the back end's own slot for this kernel on this device; starts as NULL */
    unsigned dimensions; /* 0 if the task gave no grid */
    size_t grid[3];      /* 1 in unused dimensions; not yet rounded up */
    size_t workgroup[3]; /* zeros if the task gave none */
    int version;         /* the one to try first; `prepare` sets it to the one for `launch` */
    bool empty;          /* `prepare` sets it if the grid is empty, and `launch` is then not called */
    bool may_borrow;     /* `prepare` sets it if this version can take buffers from `borrow` */
} weft_launch;

/* A back end. Functions that can fail return a weft_status, and `error` then has the reason.
 *
 * The host's back end has no devices. Any worker calls its `run`, and its `allocate` and `release`
 * with a NULL device.
 *
 * Each device is driven by one thread of the runtime's, from `open` to `close`, so calls may block.
 * `copy` and `launch` start commands. These take effect as if run in the order given, and the back end
 * overlaps them where it can. Each is reported once through `completed`, when its use of host memory is
 * over and visible, and not before the earlier commands that wrote what it reads. A command that is
 * refused is not reported, leaves host memory alone from then on, and a refused launch has changed
 * nothing. Nothing that a call points to, but the host memory of a copy, is read after it returns. */
typedef struct weft_backend {
    unsigned abi;
    const char *name;
    enum weft_processor processor;

    /* Whether the kernel has a version for such a task. Starts no driver. */
    bool (*supports)(const weft_kernel *kernel, bool has_grid);
    /* The host's only. Returns when the work is done. */
    void (*run)(const weft_kernel *kernel, void *const *arg);
    /* Describes up to `capacity` devices, always in the same order, and returns how many. */
    int (*discover)(weft_device_info *found, int capacity);

    /* Unless memory ran out, it sets `*device` even when it fails, for `error` and `close`. */
    int (*open)(int index, const weft_device_host *host, void **device);
    /* Every buffer has been released, and every command reported unless the device is lost. */
    void (*close)(void *device);
    const char *(*error)(void *device);

    int (*allocate)(void *device, size_t bytes, void **buffer);
    /* Makes a buffer of host memory that is current, that no other buffer covers, and that only this
     * buffer changes until its release. It serves launches alone, and their writes are on the host when they
     * are reported. It is released only when they all are. */
    int (*borrow)(void *device, void *address, size_t bytes, bool writable, void **buffer);
    /* Commands already started may still use the buffer. */
    void (*release)(void *device, void *buffer, size_t bytes);
    int (*copy)(void *device, const weft_copy *copy, void *tag);

    /* Picks and builds a version, and checks the arguments against it, before any data moves:
     * WEFT_EBUILD with the compiler's log, or WEFT_EINVAL for a mismatch. */
    int (*prepare)(void *device, weft_launch *launch);
    /* WEFT_ETASK if the user's function failed. Unlike a refusal, that command is still reported. */
    int (*launch)(void *device, const weft_launch *launch, void *tag);

    /* Sends started commands on their way and reports the finished ones, without waiting for any.
     * If `sleeping`, the caller is about to sleep and wants a `wake` at the next completion; it also
     * polls on a timer. An error means that the device is lost: no command will be reported or touch
     * host memory any more, and only `error`, `release` and `close` follow. */
    int (*poll)(void *device, bool sleeping);
} weft_backend;

#ifdef __cplusplus
}
#endif

#endif
