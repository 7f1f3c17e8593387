#include "runtime/trace/stream.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/eventcount.h"
#include "runtime/workers/thread.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { FLUSH_EVERY_NS = 100000000 };

bool trace_is_on;
THREAD_LOCAL struct trace_stream *trace_own_stream;

/* Its holder has all signals blocked, so that a handler can wait for it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Under the lock. */
static struct {
    int file;               /* -1 if there is none, or no more */
    enum trace_clock clock; /* fixed while threads record */
    uint64_t first_tick, first_ns;
    struct trace_stream *streams;
} output = {.file = -1};

static struct {
    pthread_t thread;
    bool started;
    atomic_bool stopping;
    struct eventcount wakeup;
} flusher;

struct moment {
    uint64_t ticks, ns, ns_since_1970;
};
static struct moment marked_origin; /* zeros if there is none */

static pthread_key_t exit_key;
static bool have_exit_key;

/* The program may look at errno after any call, as if nothing were traced. */
struct interrupted {
    sigset_t mask;
    int error;
};

static struct interrupted output_lock(void)
{
    struct interrupted was = {.error = errno};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &was.mask);
    pthread_mutex_lock(&lock);
    return was;
}

static void output_unlock(const struct interrupted *was)
{
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, &was->mask, NULL);
    errno = was->error;
}

static void output_fail(int error)
{
    error_log("cannot write the trace to \"%s\" (WEFT_TRACE): %s; the program goes on without it",
              trace_file_name(), strerror(error));
    if (output.file >= 0) trace_file_close(output.file, false);
    output.file = -1;
}

static bool block_write(struct trace_block block, const void *records)
{
    if (output.file < 0) return true;
    if (output.clock == TRACE_REAL_TIME) {
        block.ticks = clock_ticks() - output.first_tick;
        block.ns = clock_system_ns() - output.first_ns;
    }
    block.sum = trace_block_sum(&block, records);
    return trace_file_write(&output.file, &block, sizeof block, records, block.bytes);
}

static bool stream_write(struct trace_stream *stream)
{
    size_t from = stream->written;
    stream->written = load_acquire(&stream->filled);
    struct trace_block block = {.bytes = (uint32_t)(stream->written - from), .stream = stream->number};
    return block.bytes == 0 || block_write(block, stream->buffer + from);
}

/* `last` has no records. */
static bool streams_write(struct trace_block last)
{
    bool ok = true;
    for (struct trace_stream *stream = output.streams; stream && ok; stream = stream->next)
        ok = stream_write(stream);
    return ok && block_write(last, "");
}

void trace_stream_flush(struct trace_stream *stream)
{
    struct interrupted was = output_lock();
    if (!stream_write(stream)) output_fail(errno);
    stream->written = 0;
    store_relaxed(&stream->filled, 0);
    output_unlock(&was);
}

uint64_t trace_own_time(void)
{
    return output.clock == TRACE_REAL_TIME ? clock_ticks() : 0;
}

static void *flusher_main(void *data)
{
    for (unsigned token = eventcount_prepare(&flusher.wakeup); !atomic_load(&flusher.stopping);) {
        eventcount_wait(&flusher.wakeup, token, FLUSH_EVERY_NS);
        struct interrupted was = output_lock();
        if (!streams_write((struct trace_block){0})) output_fail(errno);
        output_unlock(&was);
    }
    return data;
}

static void on_fatal_signal(int number)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 2;
    if (pthread_mutex_timedlock(&lock, &deadline) == 0) {
        streams_write((struct trace_block){.signal = (uint32_t)number});
        pthread_mutex_unlock(&lock);
    }
    signal(number, SIG_DFL); /* SA_RESETHAND is lost if the program saves and restores this with signal() */
    raise(number);
}

/* Only signals that would end the process anyway are caught, and they still do. */
static void handlers_replace(void (*from)(int), void (*to)(int))
{
    static const int fatal[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGABRT, SIGTRAP,
                                SIGSYS,  SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE,
                                SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
    struct sigaction wanted = {.sa_handler = to, .sa_flags = (int)SA_RESETHAND}, current;
    sigfillset(&wanted.sa_mask);
    for (size_t i = 0; i < array_length(fatal); i++)
        if (sigaction(fatal[i], NULL, &current) == 0 && current.sa_handler == from)
            sigaction(fatal[i], &wanted, NULL);
}

static void stream_rewind(struct trace_stream *stream)
{
    memset(&stream->last, 0, sizeof stream->last);
    stream->last.time = output.first_tick;
    stream->written = 0;
    store_relaxed(&stream->filled, 0);
}

static struct trace_stream *stream_create(void)
{
    uint32_t number = output.streams ? output.streams->number + 1 : 0;
    struct trace_stream *stream =
        number < TRACE_MAX_STREAMS ? aligned_alloc(_Alignof(struct trace_stream), sizeof *stream) : NULL;
    if (!stream) return NULL;
    stream->number = number;
    stream->next = output.streams;
    stream_rewind(stream);
    return output.streams = stream;
}

struct trace_stream *trace_stream_open(void)
{
    struct interrupted was = output_lock();
    struct trace_stream *stream = output.streams;
    while (stream && stream->owned) stream = stream->next;
    if (stream || (stream = stream_create())) stream->owned = true;
    if (!stream && output.file >= 0) output_fail(ENOMEM);
    output_unlock(&was);
    return stream;
}

static void stream_detach(void *stream)
{
    struct interrupted was = output_lock();
    ((struct trace_stream *)stream)->owned = false;
    trace_own_stream = NULL;
    output_unlock(&was);
}

struct trace_stream *trace_stream_attach(void)
{
    trace_own_stream = trace_stream_open();
    if (!have_exit_key || pthread_setspecific(exit_key, trace_own_stream) == 0) return trace_own_stream;
    /* With no hook at the thread's exit, the stream would never be free again. */
    if (trace_own_stream) stream_detach(trace_own_stream);
    struct interrupted was = output_lock();
    if (output.file >= 0) output_fail(ENOMEM);
    output_unlock(&was);
    return NULL;
}

static struct moment moment_read(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (struct moment){clock_ticks(), clock_system_ns(),
                           (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};
}

void trace_mark_origin(void)
{
    marked_origin = moment_read();
}

static bool output_begin(struct trace_header *header, enum trace_clock clock)
{
    struct moment origin = marked_origin.ns ? marked_origin : moment_read();
    output.clock = clock;
    output.first_tick = clock == TRACE_REAL_TIME ? origin.ticks : 0;
    output.first_ns = origin.ns;
    header->origin = origin.ns_since_1970;
    header->sum = trace_header_sum(header);
    for (struct trace_stream *stream = output.streams; stream; stream = stream->next) stream_rewind(stream);
    return trace_file_write(&output.file, header, sizeof *header, NULL, 0);
}

void trace_start(const char *path, enum trace_clock clock)
{
    struct trace_header header = {.magic = TRACE_MAGIC, .version = TRACE_VERSION};
    bool resumed;
    if (!have_exit_key) have_exit_key = pthread_key_create(&exit_key, stream_detach) == 0;
    struct interrupted was = output_lock();
    output.file = trace_file_open(path, &header, &resumed);
    if (output.file < 0 || !(resumed || output_begin(&header, clock))) output_fail(errno);
    /* The keys are addresses, which the last run has given up. */
    for (struct trace_stream *stream = output.streams; stream; stream = stream->next)
        stream->last.site_count = TRACE_SITE_SLOTS;
    trace_is_on = output.file >= 0;
    output_unlock(&was);
    if (!trace_is_on || clock != TRACE_REAL_TIME) return;

    handlers_replace(SIG_DFL, on_fatal_signal);
    atomic_store(&flusher.stopping, false);
    flusher.started = thread_start(&flusher.thread, "trace", 0, flusher_main, NULL) == 0;
}

bool trace_finish(void)
{
    if (!trace_is_on) return false;
    if (flusher.started) {
        atomic_store(&flusher.stopping, true);
        eventcount_wake_all(&flusher.wakeup);
        thread_join(flusher.thread);
        flusher.started = false;
    }
    struct interrupted was = output_lock();
    if (!streams_write((struct trace_block){.flags = TRACE_BLOCK_CLOSES})) output_fail(errno);
    int file = output.file;
    output.file = -1;
    bool whole = file >= 0 && trace_file_close(file, true);
    if (file >= 0 && !whole) output_fail(errno);
    output_unlock(&was);
    handlers_replace(on_fatal_signal, SIG_DFL);
    return whole;
}

bool trace_stop(void)
{
    bool whole = trace_finish();
    trace_is_on = false;
    return whole;
}

void trace_abandon(void)
{
    pthread_mutex_init(&lock, NULL);
    if (output.file >= 0) trace_file_close(output.file, false);
    output.file = -1;
    for (struct trace_stream *stream = output.streams; stream; stream = stream->next)
        stream->owned = stream == trace_own_stream;
    flusher.started = trace_is_on = false;
}
