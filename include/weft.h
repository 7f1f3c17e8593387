/* Weft: submit tasks that say which bytes they touch, and get the sequential program's answer.
 *
 * Unless noted, any thread and any CPU task may call these functions. They return 0 or a negative
 * weft_status, and weft_error() then says why. docs/reference.md has the full contract. */
#ifndef WEFT_H
#define WEFT_H

#include <weft/items.h>

#ifdef __cplusplus
extern "C" {
#endif

enum weft_status {
    WEFT_OK = 0,
    WEFT_EINVAL = -1,  /* a call or a submission was malformed */
    WEFT_ENOMEM = -2,  /* host or device memory ran out */
    WEFT_ETASK = -3,   /* a task called weft_fail or did not return, or its .enqueue returned non-zero */
    WEFT_EBUILD = -4,  /* a kernel did not compile */
    WEFT_EDEVICE = -5, /* a device is missing, refused a command or was lost */
    WEFT_ECONFIG = -6, /* a bad setting */
    WEFT_ELIMIT = -7,  /* tasks nest too deeply, or a graph is too large */
    WEFT_ESYSTEM = -8, /* a thread or a file could not be had, or a fork left work behind */
    WEFT_ECHECK = -9,  /* WEFT_CHECK found that a declaration is wrong */
};

/* ---- Kernels ---- */

/* One more device version of a kernel. Set one of `opencl`, `file` and `enqueue`. */
typedef struct weft_version {
    const char *name WEFT_UNSET;   /* entry point; the kernel's name if NULL */
    const char *opencl WEFT_UNSET; /* OpenCL C source */
    const char *file WEFT_UNSET;   /* path of OpenCL C source */
    const char *options WEFT_UNSET;
    int (*enqueue)(void *queue, void *const *arg) WEFT_UNSET;
    /* Edits the task's geometry for this version. Unused dimensions hold 1, and a work-group left to
     * the driver holds zeros. Only the values in `arg` may be read. */
    void (*geometry)(void *const *arg, size_t grid[3], size_t workgroup[3]) WEFT_UNSET;
} weft_version;

/* A named operation: a writable static object, left unchanged from its first submission on.
 * Its device versions are `opencl` or `file`, `enqueue` and `versions`. The policy chooses among those that
 * run. */
typedef struct weft_kernel {
    const char *name WEFT_UNSET;
    void (*cpu)(void *const *arg) WEFT_UNSET;
    const char *opencl WEFT_UNSET;
    int (*enqueue)(void *queue, void *const *arg) WEFT_UNSET;
    const char *file WEFT_UNSET;    /* path of OpenCL C source, in place of `opencl` */
    const char *options WEFT_UNSET; /* build options for `opencl` or `file` */
    const weft_version *versions WEFT_UNSET;
    size_t version_count WEFT_UNSET;
    struct {
        void *record;
        uint64_t run, reserved[5];
    } internal WEFT_UNSET; /* the runtime's; starts as zeros */
} weft_kernel;

/* The T that arg[i] points to: a value, a pitch, or the first element of an access. */
#define weft_arg(arg, i, T) (*(__typeof__(T) *)weft_arg_((arg)[i], sizeof(T)))

/* For WEFT_CHECK. The function returns `place`, and is declared const so that it leaves loops alone. */
WEFT_API extern int weft_checks_arguments_;
WEFT_API void *weft_check_argument_(void *place, size_t size) __attribute__((const, cold, leaf, nothrow));

WEFT_INLINE_ void *weft_arg_(void *place, size_t size)
{
    return __builtin_expect(weft_checks_arguments_, 0) ? weft_check_argument_(place, size) : place;
}

/* ---- Tasks ---- */

/* The task may run at any time from now on, inside this call too. A refused submission also fails
 * the next wait, and tasks that would read its output are skipped. */
WEFT_API int weft_submit(weft_kernel *kernel, const weft_item *items, size_t count);

/* weft_task(&kernel, items...) */
#ifdef __cplusplus
#define weft_task(...) weft_detail::submit(weft_here(), __VA_ARGS__)
#else
#define weft_task(...) WEFT_SUBMIT_(__VA_ARGS__, weft_here())
#define WEFT_SUBMIT_(kernel, ...) weft_submit(kernel, WEFT_LIST_(__VA_ARGS__))
#endif

/* Fails the running task, which should then return. Outside a task it fails the next wait. */
WEFT_API void weft_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Why this thread's last failing call failed; valid until its next one. Never NULL. */
WEFT_API const char *weft_error(void);

/* ---- Waiting ---- */

/* Finishes all tasks so far (in a task: its children), hands their bytes back, and reports and
 * clears their failures. */
WEFT_API int weft_wait(void);

/* Lets the caller use some bytes as the accesses say. Reports only failures that reach them. */
WEFT_API int weft_wait_on_items(const weft_item *accesses, size_t count);
#ifdef __cplusplus
#define weft_wait_on(...) weft_detail::wait_on({__VA_ARGS__})
#else
#define weft_wait_on(...) weft_wait_on_items(WEFT_LIST_(__VA_ARGS__))
#endif

/* weft_scope_end is weft_wait for what the caller submitted since weft_scope_begin. Scopes nest. */
WEFT_API int weft_scope_begin(void);
WEFT_API int weft_scope_end(void);

/* After the earlier tasks on p[0..n), failed or not, drops device copies and calls fn(p), if any. */
WEFT_API int weft_release_item(weft_item access, void (*fn)(void *), weft_item site);
#define weft_release(p, n, fn) weft_release_item(weft_in(p, n), fn, weft_here())

/* Finishes all tasks so far, but moves no data and clears no failure. For timing. */
WEFT_API int weft_drain(void);

/* ---- Recorded graphs ---- */

typedef struct weft_graph weft_graph;

/* From here the caller's submissions are recorded, and none runs. A wait or a release is refused. */
WEFT_API int weft_graph_begin(void);
/* NULL if anything was refused. */
WEFT_API weft_graph *weft_graph_end(void);
/* Makes those submissions here, `times` times over, with the values that they were recorded with. */
WEFT_API int weft_graph_run(weft_graph *graph, size_t times);
/* Runs that have been submitted still finish. It takes NULL too. */
WEFT_API void weft_graph_free(weft_graph *graph);

/* ---- Reducers ---- */

WEFT_API extern const weft_reducer weft_sum_f32, weft_sum_f64, weft_sum_i32, weft_sum_i64, weft_sum_u32,
    weft_sum_u64, weft_prod_f32, weft_prod_f64, weft_prod_i32, weft_prod_i64, weft_prod_u32, weft_prod_u64,
    weft_min_f32, weft_min_f64, weft_min_i32, weft_min_i64, weft_min_u32, weft_min_u64, weft_max_f32,
    weft_max_f64, weft_max_i32, weft_max_i64, weft_max_u32, weft_max_u64;

/* ---- Start and end ---- */

/* A field left zero takes its WEFT_* variable, or else its default. */
typedef struct weft_config {
    int workers WEFT_UNSET;
    const char *sched WEFT_UNSET;
    const char *devices WEFT_UNSET;
    size_t device_memory WEFT_UNSET;
    const char *cache WEFT_UNSET;
    int stats WEFT_UNSET;
    int resilient WEFT_UNSET;
    const char *trace WEFT_UNSET;
    const char *check WEFT_UNSET;
    void *reserved[7] WEFT_UNSET; /* zeros, so that later settings do not change the size */
} weft_config;

/* Optional, and counted: only the call that starts the runtime reads `config`, which may be NULL. */
WEFT_API int weft_init(const weft_config *config);
/* Waits, and stops the runtime when the count reaches zero and no other living thread uses it. */
WEFT_API int weft_shutdown(void);

/* The counts are 0 if the runtime cannot start. */
WEFT_API int weft_worker_count(void);
WEFT_API int weft_device_count(void);
/* Below weft_worker_count(). No two threads run tasks under one id at once. 0 outside a task. */
WEFT_API int weft_worker_id(void);

#ifdef __cplusplus
}

namespace weft_detail
{
template <class... Items>
inline int submit(const weft_item &site, weft_kernel *kernel, const Items &...rest)
{
    const weft_item items[] = {rest..., site};
    return weft_submit(kernel, items, sizeof...(rest) + 1);
}

inline int wait_on(std::initializer_list<weft_item> accesses)
{
    return weft_wait_on_items(accesses.begin(), accesses.size());
}
} // namespace weft_detail
#endif

#endif
