/* For libraries: tasks that end when an outside event does, such as a message or a write to disk.
 * They occupy no worker, and unlike other tasks they may wait for something that is submitted later. */
#ifndef WEFT_DEFERRED_H
#define WEFT_DEFERRED_H

#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The progress hook: a writable static object. From the submission of a task that names it to that task's
 * end, `poll` is called often, whatever the workers are doing. It returns whether anything happened, or
 * WEFT_POLL_STREAMING if nothing has but a transfer is open that moves only while it is polled. */
#define WEFT_POLL_STREAMING (-1)
typedef struct weft_poller {
    int (*poll)(void) WEFT_UNSET;
    void *internal WEFT_UNSET;
} weft_poller;

enum weft_role { WEFT_ROLE_NONE, WEFT_ROLE_SEND, WEFT_ROLE_RECEIVE, WEFT_ROLE_COLLECTIVE };

/* One task, usually a field of the library's own record. It stays in place until weft_complete.
 *
 * `start` and `poll` functions run on any thread, but never two at once. They may not block, submit, wait
 * or call weft_fail. */
typedef struct weft_deferred {
    /* Called once, when the task's bytes are ready on the host. `failure` is NULL, or says why another task
     * would have been skipped; this one has then failed too, but must still be completed. */
    void (*start)(struct weft_deferred *task, const char *failure) WEFT_UNSET;
    weft_poller *poller WEFT_UNSET; /* may be NULL */
    int urgent WEFT_UNSET;          /* the tasks that it waits for go before others */
    /* May be NULL. Writes a few words for the stall report, as snprintf does, inside the submission. */
    void (*describe)(const struct weft_deferred *task, char *text, size_t size) WEFT_UNSET;
    struct {
        int role;         /* of enum weft_role */
        int peer;         /* as the launcher numbers it */
        uint64_t channel; /* the nth send to a peer on a channel meets its nth receive */
    } traced WEFT_UNSET;  /* lets weft report join the traces of several ranks */
    struct {
        void *task;
        uint64_t started;
    } internal WEFT_UNSET;
} weft_deferred;

/* Like weft_submit. `kernel` only gives the name, and the items are in, out and inout accesses and
 * weft_here(). If the task is refused, `start` is never called. */
WEFT_API int weft_submit_deferred(weft_kernel *kernel, weft_deferred *task, const weft_item *items,
                                  size_t count);

/* Ends a task that has started: well if `failure` is NULL, else as weft_fail would. Any thread may call it.
 * Outside a `start` or `poll` function, it may call those. */
WEFT_API void weft_complete(weft_deferred *task, const char *failure);

/* Identifies the task that the caller is in, or outside tasks its thread. Submissions have a program order
 * only among those of one submitter. */
WEFT_API const void *weft_submitter(void);

/* Refuses a library's call as Weft refuses its own: sets weft_error(), has the caller's next wait fail with
 * the same sentence, poisons the bytes that `items` would have written, and returns `status`. */
WEFT_API int weft_refuse(const weft_item *items, size_t count, int status, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* ---- A library's calls in a recorded graph ---- */

/* Call before any graph runs, if tasks may submit deferred tasks that wait for later ones. A graph's tasks
 * are then ordered one by one, not as a whole. */
WEFT_API void weft_expect_deferred(void);

/* 0 unless the caller is recording. Otherwise a number that no other recording has. */
WEFT_API uint64_t weft_recording(void);

/* A deferred task serves once, so a library records the call that makes it. Each repetition passes a copy of
 * the `bytes` at `data` to `call`, inside weft_graph_run. `items` are only checked. */
WEFT_API int weft_record_call(int (*call)(const void *data), const void *data, size_t bytes,
                              const weft_item *items, size_t count);

/* Each run first passes the object to `on_run`, which may refuse the run with weft_refuse. `on_free` gets it
 * when the graph is freed, and may not call Weft. If this fails, neither is called. */
WEFT_API int weft_record_object(void *object, int (*on_run)(void *object), void (*on_free)(void *object));

/* weft_release for memory that a call has allocated for its own tasks. A recording keeps it until its graph
 * is freed. */
WEFT_API int weft_release_temporary(weft_item access, void (*fn)(void *), weft_item site);

#ifdef __cplusplus
}
#endif

#endif
