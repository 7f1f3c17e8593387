/* This library stands in front of MPI's point-to-point calls, under both of their names. Each passes on to
 * the next definition of the same name. So a profiler sees every call wherever it is linked, and one that is
 * in front of this library comes through here on its way to MPI. */
#include "plain.h"

#include "condition.h"
#include "line.h"
#include <dlfcn.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* MPI is called under the lock only by this library. */
static bool may_overtake_tasks(void)
{
    return mailboxes_share_channels() && !traffic_is_locked_here();
}

struct route {
    MPI_Comm comm;
    int peer, tag;
    const void *submitter;
};

static bool sends_are_posted(const void *subject)
{
    const struct route *route = subject;
    const struct line *line = line_of(route->comm);
    const struct channel *channel = line ? channel_find(&line->shared, route->peer, route->tag) : NULL;
    return !channel || !messages_include(&channel->sends, route->submitter);
}

static void before_send(MPI_Comm comm, int peer, int tag)
{
    static weft_kernel kernel = {.name = "(earlier sends)"};
    if (may_overtake_tasks())
        condition_await(&kernel, sends_are_posted, &(struct route){comm, peer, tag, weft_submitter()});
}

static void before_receive(MPI_Comm comm, int peer, int tag)
{
    if (!may_overtake_tasks()) return;
    traffic_lock();
    struct line *line = line_of(comm);
    if (line) mailbox_post_receives(&line->shared, peer, tag, weft_submitter());
    traffic_unlock();
}

/* ---- Persistent requests. MPI does not tell where one leads, so that is noted when it is made. ---- */

struct persistent {
    MPI_Request request; /* the key */
    struct route route;
    bool sends;
};

static void *persistents; /* a tree of tsearch's, under the lock */
static atomic_bool has_persistents;

static int request_compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(MPI_Request));
}

/* Under the lock. */
static struct persistent *persistent_find(MPI_Request request)
{
    struct persistent **node = tfind(&request, &persistents, request_compare);
    return node ? *node : NULL;
}

static void after_init(int code, const MPI_Request *request, bool sends, MPI_Comm comm, int peer, int tag)
{
    if (code != MPI_SUCCESS || traffic_is_locked_here()) return;
    traffic_lock();
    struct persistent *note = persistent_find(*request) ?: malloc(sizeof *note);
    if (note) *note = (struct persistent){*request, {comm, peer, tag, NULL}, sends};
    if (!note || !tsearch(note, &persistents, request_compare))
        traffic_abandon(OUT_OF_MEMORY " for a persistent request");
    has_persistents = true;
    traffic_unlock();
}

static void before_start(int count, const MPI_Request *requests)
{
    for (int i = 0; requests && i < count && may_overtake_tasks(); i++) {
        traffic_lock();
        const struct persistent *found = persistent_find(requests[i]);
        struct persistent note = found ? *found : (struct persistent){0};
        traffic_unlock();
        if (found)
            (note.sends ? before_send : before_receive)(note.route.comm, note.route.peer, note.route.tag);
    }
}

static void before_request_free(const MPI_Request *request)
{
    if (!has_persistents || !request || traffic_is_locked_here()) return;
    traffic_lock();
    struct persistent *note = persistent_find(*request);
    if (note) tdelete(note, &persistents, request_compare);
    free(note);
    traffic_unlock();
}

static void before_comm_free(const MPI_Comm *comm)
{
    if (comm && !traffic_is_locked_here()) line_close(*comm);
}

/* ---- The definitions ---- */

static void *next_definition(void **cache, const char *name)
{
    void *next = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (next) return next;
    /* If none follows, MPI's library comes before this one. */
    next = dlsym(RTLD_NEXT, name) ?: dlsym(RTLD_DEFAULT, name);
    __atomic_store_n(cache, next, __ATOMIC_RELAXED);
    return next;
}

// clang-format off
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations */
#define DEFINE(name, parameters, arguments, before, after)                          \
    static int own_##name parameters                                                \
    {                                                                               \
        static void *next;                                                          \
        before;                                                                     \
        int code = ((__typeof__(&name))next_definition(&next, #name))arguments;     \
        after;                                                                      \
        return code;                                                                \
    }                                                                               \
    WEFT_API __typeof__(name) name __attribute__((alias("own_" #name)));
#define WRAP(name, ...) DEFINE(MPI_##name, __VA_ARGS__) DEFINE(PMPI_##name, __VA_ARGS__)

#define BUFFER(Count) void *buffer, Count count, MPI_Datatype type
#define ROUTE int peer, int tag, MPI_Comm comm

#define SEND(name, Count) \
    WRAP(name, (const BUFFER(Count), ROUTE), (buffer, count, type, peer, tag, comm), before_send(comm, peer, tag), )
/* `Last` is the type that the last parameter points to: a status or a request. */
#define TRANSFER(name, qualifier, Count, Last, before, after) \
    WRAP(name, (qualifier BUFFER(Count), ROUTE, Last *last), (buffer, count, type, peer, tag, comm, last), before, after)
#define SENDS(blocking, immediate, persistent, Count)                              \
    SEND(blocking, Count)                                                          \
    TRANSFER(immediate, const, Count, MPI_Request, before_send(comm, peer, tag), ) \
    TRANSFER(persistent, const, Count, MPI_Request, , after_init(code, last, true, comm, peer, tag))
#define EXCHANGES(name, in_place, Count, Last)                                                               \
    WRAP(name, (const void *sent, Count sent_count, MPI_Datatype sent_type, int to, int to_tag, BUFFER(Count), \
                ROUTE, Last *last),                                                                          \
         (sent, sent_count, sent_type, to, to_tag, buffer, count, type, peer, tag, comm, last),              \
         (before_receive(comm, peer, tag), before_send(comm, to, to_tag)), )                                 \
    WRAP(in_place, (BUFFER(Count), int to, int to_tag, ROUTE, Last *last),                                   \
         (buffer, count, type, to, to_tag, peer, tag, comm, last),                                           \
         (before_receive(comm, peer, tag), before_send(comm, to, to_tag)), )
#define TRANSFERS(suffix, Count)                                                                     \
    SENDS(Send##suffix, Isend##suffix, Send_init##suffix, Count)                                     \
    SENDS(Ssend##suffix, Issend##suffix, Ssend_init##suffix, Count)                                  \
    SENDS(Bsend##suffix, Ibsend##suffix, Bsend_init##suffix, Count)                                  \
    SENDS(Rsend##suffix, Irsend##suffix, Rsend_init##suffix, Count)                                  \
    TRANSFER(Recv##suffix, , Count, MPI_Status, before_receive(comm, peer, tag), )                   \
    TRANSFER(Irecv##suffix, , Count, MPI_Request, before_receive(comm, peer, tag), )                 \
    TRANSFER(Recv_init##suffix, , Count, MPI_Request, , after_init(code, last, false, comm, peer, tag)) \
    EXCHANGES(Sendrecv##suffix, Sendrecv_replace##suffix, Count, MPI_Status)
#define PROBE(name, parameters, arguments) WRAP(name, parameters, arguments, before_receive(comm, peer, tag), )
/* NOLINTEND(bugprone-macro-parentheses) */

TRANSFERS(, int)
#if MPI_VERSION >= 4
TRANSFERS(_c, MPI_Count)
EXCHANGES(Isendrecv, Isendrecv_replace, int, MPI_Request)
EXCHANGES(Isendrecv_c, Isendrecv_replace_c, MPI_Count, MPI_Request)
#endif
PROBE(Probe, (ROUTE, MPI_Status *status), (peer, tag, comm, status))
PROBE(Iprobe, (ROUTE, int *found, MPI_Status *status), (peer, tag, comm, found, status))
PROBE(Mprobe, (ROUTE, MPI_Message *message, MPI_Status *status), (peer, tag, comm, message, status))
PROBE(Improbe, (ROUTE, int *found, MPI_Message *message, MPI_Status *status), (peer, tag, comm, found, message, status))
WRAP(Start, (MPI_Request *request), (request), before_start(1, request), )
WRAP(Startall, (int count, MPI_Request requests[]), (count, requests), before_start(count, requests), )
WRAP(Request_free, (MPI_Request *request), (request), before_request_free(request), )
WRAP(Comm_free, (MPI_Comm *comm), (comm), before_comm_free(comm), )
WRAP(Comm_disconnect, (MPI_Comm *comm), (comm), before_comm_free(comm), )
// clang-format on

static bool calls_are_seen;

/* A library that comes by dlopen is not in the program's scope yet when this runs. Others may be bound to
 * MPI's own definitions by then, so it does not count if it comes first in that scope later. */
__attribute__((constructor)) static void calls_examine(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    if (!program) return;
    calls_are_seen = dlsym(program, "PMPI_Recv") == (void *)own_PMPI_Recv;
    dlclose(program);
}

bool plain_calls_are_seen(void)
{
    return calls_are_seen;
}
