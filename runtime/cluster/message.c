/* Sends and receives. */
#include "audit.h"

#include "condition.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct message {
    struct operation operation;
    struct mailbox *mailbox;
    struct channel *channel; /* of a send, until it is posted */
    bool *is_posted;         /* instead, in an unguarded mailbox; on the submitter's stack */
    size_t refused_sends;    /* those that follow this send, and have no record of their own */
    int peer, tag;
    const void *submitter;
    enum { UNMATCHED, POSTED, MATCHED, ARRIVING, ARRIVED } state;
    struct arrival arrival;
};

static weft_kernel send_kernel = {.name = "(send)"}, receive_kernel = {.name = "(receive)"};

/* Any task may submit a message. */
__attribute__((constructor)) static void messages_announce(void)
{
    weft_expect_deferred();
}

bool messages_include(const struct queue *messages, const void *submitter)
{
    for (const struct operation *message = messages->first; message; message = message->next)
        if (((const struct message *)message)->submitter == submitter) return true;
    return false;
}

/* ---- Sending ---- */

/* A sender with no memory to pack its bytes can still say so. */
static const struct notice *no_memory_notice(void)
{
    static struct notice notice;
    if (!notice.cause[0]) notice_write(&notice, OUT_OF_MEMORY);
    return &notice;
}

/* Stands in for a send that has no record. Its receiver would otherwise wait, or take the next message. */
static void refusal_post(MPI_Comm comm, int peer, int tag)
{
    MPI_Request request;
    int code = MPI_Isend(no_memory_notice(), sizeof(struct notice), MPI_BYTE, peer, tag, comm, &request);
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): a request that is freed needs no wait
    traffic_require(code ?: MPI_Request_free(&request), "telling a rank of a refused send");
}

static void send_post(struct message *message)
{
    struct operation *self = &message->operation;
    MPI_Comm comm = message->mailbox->comm;
    size_t bytes = parcel_bytes(&self->in), extra = self->failed ? sizeof(struct notice) : 0;
    const void *data = self->in.base;
    if (extra || !parcel_is_contiguous(&self->in)) {
        if ((data = self->staging = malloc(bytes + extra))) {
            parcel_pack(&self->in, self->staging);
            if (extra) notice_write((struct notice *)(self->staging + bytes), operation_failure(self));
            bytes += extra;
        } else {
            operation_fail(self, OUT_OF_MEMORY);
            data = no_memory_notice();
            bytes = sizeof(struct notice);
        }
    }
    MPI_Request request = MPI_REQUEST_NULL;
    struct length length;
    int code = length_create(bytes, &length)
                   ?: MPI_Isend(data, length.count, length.type, message->peer, message->tag, comm, &request);
    operation_check(self, code);
    operation_check(self, length_free(length));
    if (code != MPI_SUCCESS && !extra) {
        /* The receiver is waiting, so try to send it the cause. */
        free(self->staging);
        send_post(message);
        return;
    }
    for (size_t i = 0; i < message->refused_sends; i++) refusal_post(comm, message->peer, message->tag);
    operation_await(self, code, request);
}

static void send_proceed(struct operation *self)
{
    struct message *message = (struct message *)self;
    struct channel *channel = message->channel;
    if (message->is_posted) {
        send_post(message);
        *message->is_posted = true;
        return;
    }
    while (channel->sends.first && channel->sends.first->started)
        send_post((struct message *)queue_take(&channel->sends));
    channel_release(channel);
}

static void send_refuse(const struct mailbox *mailbox, int peer, int tag)
{
    const struct channel *channel = channel_find(mailbox, peer, tag);
    if (channel && channel->sends.first)
        ((struct message *)channel->sends.last)->refused_sends++;
    else
        refusal_post(mailbox->comm, peer, tag);
}

/* ---- Receiving ---- */

/* MPI has no way to turn a message down. Its sender would wait, or the next receive would get it. */
static _Noreturn void receive_abandon(size_t bytes, int peer)
{
    traffic_abandon(OUT_OF_MEMORY " for a message of %zu bytes from rank %d", bytes, peer);
}

static void receive_deliver(struct message *message)
{
    struct operation *self = &message->operation;
    size_t expected = parcel_bytes(&self->out), bytes = message->arrival.bytes;
    const char *data = self->staging ? self->staging : self->out.base;
    const char *cause = self->failed ? NULL : notice_find(data, bytes);
    if (cause) {
        operation_fail(self, "rank %d had nothing to send: %s", message->peer, cause);
        bytes -= sizeof(struct notice);
    }
    if (bytes != expected) {
        operation_fail(self, "the message from rank %d with tag %d has the wrong length: %zu bytes, not %zu",
                       message->peer, message->tag, bytes, expected);
    } else if (self->staging) {
        parcel_unpack(&self->out, self->staging);
    }
    operation_end(self);
}

/* A receive that earlier tasks hold up may be what they wait for: two ranks each send a buffer, and then
 * receive into it. So its message is taken in meanwhile. Arrays order theirs alike on all ranks, and need no
 * such copy. */
static void receive_proceed(struct operation *self)
{
    struct message *message = (struct message *)self;
    size_t bytes = message->arrival.bytes;
    if (message->state == ARRIVED && self->started) {
        receive_deliver(message);
    } else if (message->state == MATCHED && (self->started || !message->mailbox->exclusive)) {
        bool in_place =
            self->started && bytes == parcel_bytes(&self->out) && parcel_is_contiguous(&self->out);
        if (!in_place && !(self->staging = malloc(bytes + 1))) {
            if (!self->started) return;
            receive_abandon(bytes, message->peer);
        }
        MPI_Request request = MPI_REQUEST_NULL;
        struct length length;
        int code = length_create(bytes, &length)
                       ?: MPI_Imrecv(in_place ? self->out.base : self->staging, length.count, length.type,
                                     &message->arrival.handle, &request);
        operation_check(self, length_free(length));
        message->state = ARRIVING;
        operation_await(self, code, request);
    }
}

static void receive_resume(struct operation *self)
{
    struct message *message = (struct message *)self;
    if (message->state == POSTED) {
        MPI_Count bytes = 0;
        int code = self->status.MPI_ERROR ?: MPI_Get_elements_x(&self->status, MPI_BYTE, &bytes);
        operation_check(self, code);
        message->arrival.bytes = code == MPI_SUCCESS ? (size_t)bytes : 0;
    }
    message->state = ARRIVED;
    receive_proceed(self);
}

void receive_fail(struct operation *receive, const char *cause)
{
    operation_fail(receive, "%s", cause);
    receive_resume(receive);
}

/* It leaves room for a notice. A message that is longer still goes to the communicator's error handler. */
void receive_post(struct operation *receive)
{
    struct message *message = (struct message *)receive;
    size_t bytes = parcel_bytes(&receive->out) + sizeof(struct notice);
    if (!(receive->staging = malloc(bytes))) receive_abandon(parcel_bytes(&receive->out), message->peer);
    MPI_Request request = MPI_REQUEST_NULL;
    struct length length;
    int code = length_create(bytes, &length)
                   ?: MPI_Irecv(receive->staging, length.count, length.type, message->peer, message->tag,
                                message->mailbox->comm, &request);
    operation_check(receive, length_free(length));
    message->state = POSTED;
    operation_await(receive, code, request);
}

void receive_match(struct operation *receive, struct arrival arrival)
{
    struct message *message = (struct message *)receive;
    message->arrival = arrival;
    message->state = MATCHED;
    audit_agree(receive);
    receive_proceed(receive);
}

/* ---- Submitting ---- */

static void message_describe(const weft_deferred *task, char *text, size_t size)
{
    const struct message *message = (const struct message *)task;
    snprintf(text, size, "%s rank %d with tag %d", message->operation.proceed == send_proceed ? "to" : "from",
             message->peer, message->tag);
}

/* NULL if memory ran out. */
static struct message *message_queue(struct line *line, struct mailbox *mailbox, bool sends,
                                     struct parcel parcel, int peer, int tag, const weft_item *site,
                                     bool *is_posted)
{
    struct message *message = operation_create(sizeof *message);
    if (!message) return NULL;
    *message = (struct message){.mailbox = mailbox, .peer = peer, .tag = tag, .submitter = weft_submitter()};
    struct operation *self = &message->operation;
    *(sends ? &self->in : &self->out) = parcel;
    self->task.urgent = sends;
    self->task.describe = message_describe;
    self->proceed = sends ? send_proceed : receive_proceed;
    self->resume = sends ? operation_end : receive_resume;

    self->task.traced.role = sends ? WEFT_ROLE_SEND : WEFT_ROLE_RECEIVE;
    self->task.traced.channel = 2 * (uint64_t)tag + mailbox->exclusive;
    self->task.traced.peer = line_world_rank(line, peer);
    if (mailbox->exclusive) audit_enter(self, peer, site);
    if (mailbox->is_unguarded && sends) {
        message->is_posted = is_posted;
    } else if (mailbox->is_unguarded) {
        receive_post(self);
    } else if (!(message->channel = channel_open(mailbox, peer, tag))) {
        operation_end(self);
        return NULL;
    } else if (sends) {
        queue_append(&message->channel->sends, self);
    } else {
        channel_add_receive(message->channel, self);
    }
    return message;
}

static const char *call_name(bool sends)
{
    return sends ? "weft_mpi_send" : "weft_mpi_recv";
}

#define REFUSE(status, format, ...)                                                             \
    weft_refuse(&access, !sends, status, "%s at %s:%ld was refused: " format, call_name(sends), \
                site.as.site.file, site.as.site.line, ##__VA_ARGS__)

static bool access_fits(const weft_item *access, bool sends)
{
    return item_is_access(access) && access->tag.mode != (sends ? WEFT_OUT : WEFT_IN);
}

static int access_refuse(bool sends, weft_item access, weft_item site)
{
    return REFUSE(WEFT_EINVAL, "it takes a %s access", sends ? "weft_in" : "weft_out");
}

int message_submit(struct line *line, struct mailbox *mailbox, bool sends, weft_item access, int peer,
                   int tag, weft_item site)
{
    bool fits = access_fits(&access, sends);
    struct parcel parcel = fits ? parcel_of(&access) : (struct parcel){0};
    bool is_posted = false;
    traffic_lock();
    struct message *message = message_queue(line, mailbox, sends, parcel, peer, tag, &site, &is_posted);
    if (!message && mailbox->exclusive) traffic_abandon(OUT_OF_MEMORY " for a message of an array");
    if (!message && !sends) receive_abandon(parcel_bytes(&parcel), peer);
    if (!message) send_refuse(mailbox, peer, tag);
    traffic_unlock();
    if (!message) return REFUSE(WEFT_ENOMEM, OUT_OF_MEMORY);
    int status = fits ? 0 : access_refuse(sends, access, site);
    access.tag.mode = sends ? WEFT_IN : WEFT_OUT;
    bool must_wait = sends && mailbox->is_unguarded;
    status = operation_submit(&message->operation, sends ? &send_kernel : &receive_kernel,
                              (weft_item[]){access, site}, 2, status);
    if (!must_wait) return status;

    /* The tasks that run meanwhile may overwrite weft_error(). */
    static weft_kernel wait_kernel = {.name = "(send; link libweft-mpi before MPI to go on at once)"};
    char *cause = status ? strdup(weft_error()) : NULL;
    condition_await(&wait_kernel, condition_flag_is_set, &is_posted);
    return refusal_restore(status, cause);
}

/* A call of weft_mpi_send or weft_mpi_recv. */
struct message_call {
    bool sends;
    weft_item access;
    int peer, tag;
    MPI_Comm comm;
    weft_item site;
};

static int message_call_make(const void *data)
{
    const struct message_call *call = data;
    const weft_item access = call->access, site = call->site;
    bool sends = call->sends;
    int peer = call->peer, tag = call->tag;
    struct line *line;
    const char *fault = line_find(call->comm, MPI_THREAD_MULTIPLE, &line);
    if (fault) return REFUSE(WEFT_EINVAL, "%s", fault);
    if (peer == MPI_PROC_NULL) return 0;
    if (peer < 0 || peer >= line->peers)
        return REFUSE(WEFT_EINVAL, "it names rank %d, but ranks go from 0 to %d%s", peer, line->peers - 1,
                      peer == MPI_ANY_SOURCE ? ", and MPI_ANY_SOURCE has no sequential meaning" : "");
    if (tag < 0 || tag > tag_limit())
        return REFUSE(WEFT_EINVAL, "it has tag %d, but tags go from 0 to %d%s", tag, tag_limit(),
                      tag == MPI_ANY_TAG ? ", and MPI_ANY_TAG has no sequential meaning" : "");
    if (!weft_recording()) return message_submit(line, &line->shared, sends, access, peer, tag, site);
    if (!access_fits(&access, sends)) return access_refuse(sends, access, site);
    return weft_record_call(message_call_make, call, sizeof *call, (weft_item[]){access, site}, 2);
}

int weft_mpi_send_at(weft_item in, int rank, int tag, MPI_Comm comm, weft_item site)
{
    return message_call_make(&(struct message_call){true, in, rank, tag, comm, site});
}

int weft_mpi_recv_at(weft_item out, int rank, int tag, MPI_Comm comm, weft_item site)
{
    return message_call_make(&(struct message_call){false, out, rank, tag, comm, site});
}
