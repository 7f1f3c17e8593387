#include "operation.h"

#include "audit.h"
#include "condition.h"
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Transports cut a message of this size into fragments. */
enum { LARGE_BYTES = 128 << 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_locked_here;
static bool is_paused;
static atomic_size_t tasks;
static int unended;
static struct queue ended;

static struct {
    MPI_Request *requests;
    struct operation **operations;
    int *done;
    MPI_Status *statuses;
    int count, capacity, large_count;
} awaited;

void traffic_lock(void)
{
    pthread_mutex_lock(&lock);
    is_locked_here = true;
}

void traffic_unlock(void)
{
    struct queue mine = ended;
    ended.first = NULL;
    is_locked_here = false;
    pthread_mutex_unlock(&lock);
    for (struct operation *self; (self = queue_take(&mine));) {
        if (self->is_task) {
            tasks--;
            weft_complete(&self->task, operation_failure(self));
        }
        free(self->staging);
        free(self->failure);
        free(self);
    }
}

bool traffic_is_locked_here(void)
{
    return is_locked_here;
}

void traffic_pause(bool paused)
{
    traffic_lock();
    is_paused = paused;
    traffic_unlock();
}

bool traffic_has_tasks(void)
{
    return tasks > 0;
}

bool traffic_is_over(void)
{
    return unended == 0;
}

void traffic_abandon(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "weft: the job cannot go on: %s\n", text);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

const char *mpi_fault(int code)
{
    static _Thread_local char sentence[MPI_MAX_ERROR_STRING + 16];
    char text[MPI_MAX_ERROR_STRING];
    int length;
    if (code == MPI_SUCCESS) return NULL;
    if (MPI_Error_string(code, text, &length) != MPI_SUCCESS) snprintf(text, sizeof text, "error %d", code);
    snprintf(sentence, sizeof sentence, "MPI says: %s", text);
    return sentence;
}

void traffic_require(int code, const char *what)
{
    if (code != MPI_SUCCESS) traffic_abandon("%s failed: %s", what, mpi_fault(code));
}

void queue_append(struct queue *queue, struct operation *operation)
{
    operation->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = operation;
    queue->last = operation;
}

struct operation *queue_take(struct queue *queue)
{
    struct operation *first = queue->first;
    if (first) queue->first = first->next;
    return first;
}

void operation_fail(struct operation *self, const char *format, ...)
{
    if (self->failed) return;
    self->failed = true;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&self->failure, format, arguments) < 0) self->failure = NULL;
    va_end(arguments);
}

const char *operation_failure(const struct operation *self)
{
    return self->failure || !self->failed ? self->failure : OUT_OF_MEMORY;
}

void operation_check(struct operation *self, int code)
{
    if (code != MPI_SUCCESS) operation_fail(self, "%s", mpi_fault(code));
}

static bool grow(void *array, size_t bytes)
{
    void *larger = realloc(*(void **)array, bytes);
    if (larger) *(void **)array = larger;
    return larger != NULL;
}

static bool awaited_reserve(void)
{
    if (unended < awaited.capacity) return true;
    size_t capacity = 2 * (size_t)awaited.capacity + 16;
    if (!grow(&awaited.requests, capacity * sizeof(MPI_Request)) ||
        !grow(&awaited.operations, capacity * sizeof(struct operation *)) ||
        !grow(&awaited.done, capacity * sizeof(int)) ||
        !grow(&awaited.statuses, capacity * sizeof(MPI_Status)))
        return false;
    awaited.capacity = (int)capacity;
    return true;
}

void *operation_create(size_t bytes)
{
    void *self = awaited_reserve() ? malloc(bytes) : NULL;
    unended += self != NULL;
    return self;
}

void operation_await(struct operation *self, int code, MPI_Request request)
{
    if (code == MPI_SUCCESS) {
        self->is_large = parcel_bytes(&self->in) + parcel_bytes(&self->out) >= LARGE_BYTES;
        awaited.large_count += self->is_large;
        awaited.requests[awaited.count] = request;
        awaited.operations[awaited.count++] = self;
        return;
    }
    self->status.MPI_ERROR = code;
    operation_check(self, code);
    self->resume(self);
}

static bool awaited_test(void)
{
    int count = 0, kept = 0;
    if (awaited.count == 0) return false;
    int code = MPI_Testsome(awaited.count, awaited.requests, &count, awaited.done, awaited.statuses);
    /* Such an error names no request, and the buffers of all may still be in use. */
    if (code != MPI_ERR_IN_STATUS) traffic_require(code, "testing for finished messages");
    if (count <= 0) return false;

    struct queue complete = {0};
    for (int i = 0; i < count; i++) {
        struct operation **operation = &awaited.operations[awaited.done[i]];
        if (code == MPI_SUCCESS) awaited.statuses[i].MPI_ERROR = MPI_SUCCESS;
        (*operation)->status = awaited.statuses[i];
        operation_check(*operation, awaited.statuses[i].MPI_ERROR);
        awaited.large_count -= (*operation)->is_large;
        queue_append(&complete, *operation);
        *operation = NULL;
    }
    for (int i = 0; i < awaited.count; i++) {
        awaited.requests[kept] = awaited.requests[i];
        awaited.operations[kept] = awaited.operations[i];
        kept += awaited.operations[i] != NULL;
    }
    awaited.count = kept;
    for (struct operation *operation; (operation = queue_take(&complete));) operation->resume(operation);
    return true;
}

int traffic_poll(void)
{
    int result = 0;
    traffic_lock();
    if (!is_paused) {
        bool matched = mailboxes_probe(), completed = awaited_test(), met = conditions_poll();
        audit_poll();
        result = matched || completed || met ? 1 : awaited.large_count ? WEFT_POLL_STREAMING : 0;
    }
    traffic_unlock();
    return result;
}

static void operation_start(weft_deferred *task, const char *failure)
{
    struct operation *self = (struct operation *)task;
    traffic_lock();
    if (failure) operation_fail(self, "%s", failure);
    self->started = true;
    self->proceed(self);
    traffic_unlock();
}

void operation_launch(struct operation *self)
{
    operation_start(&self->task, NULL);
}

int operation_submit(struct operation *self, weft_kernel *kernel, const weft_item *items, size_t count,
                     int status)
{
    static weft_poller poller = {.poll = traffic_poll};
    tasks++;
    self->task.start = operation_start;
    self->task.poller = &poller;
    self->is_task = true;
    if (status == 0 && (status = weft_submit_deferred(kernel, &self->task, items, count)) == 0) return 0;

    /* Submitting the stand-in may end other operations on this thread, which overwrites weft_error(). */
    char *cause = strdup(weft_error());
    traffic_lock();
    self->in = self->out = (struct parcel){0};
    operation_fail(self, "%s", weft_error());
    traffic_unlock();
    if (weft_submit_deferred(kernel, &self->task, &items[count - 1], 1) != 0) {
        self->is_task = false;
        tasks--;
        operation_launch(self);
    }
    return refusal_restore(status, cause);
}

int refusal_restore(int status, char *cause)
{
    if (cause && strcmp(cause, weft_error()) != 0) weft_refuse(NULL, 0, status, "%s", cause);
    free(cause);
    return status;
}

void operation_end(struct operation *self)
{
    unended--;
    audit_leave(self);
    queue_append(&ended, self);
}
