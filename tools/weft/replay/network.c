#include "tools/weft/replay/network.h"

#include "devices/simulated/timeline.h"
#include "runtime/workers/thread.h"
#include "tools/weft/replay/lockstep.h"
#include <err.h>
#include <math.h>

enum { RUNS = 2, ROUNDS_PER_COLLECTIVE = 2 };

/* An errand of this process, from its submission to its end. */
struct trip {
    weft_deferred task;
    struct alarm end;
    const struct errand *errand;
};

/* These three are shared. A time of 0 is not known yet. */

struct message {
    int64_t arrival;
    struct trip *receive; /* in its own process, if it started before the send */
    struct message *next; /* in the receiver's news */
};

struct collective {
    int64_t start, cost, end; /* the first two are the greatest of any rank's */
    uint32_t started;
};

struct link {
    int64_t sends_until, receives_until;
    struct message *news;
};

static struct {
    const struct job *job;
    struct network model;
    struct message *messages;
    struct collective *collectives; /* of each run, after that in which the ranks meet */
    struct link *links;

    uint32_t rank, runs;
    struct trip **collective_trips;
    size_t collectives_ended;
    GQueue due;
    int64_t busy_until;
    pthread_t courier;
    bool is_leaving;
} network;

static int64_t wire_ns(double bytes)
{
    return llround(bytes / network.model.bandwidth);
}

static int64_t latency_ns(void)
{
    return MAX(llround(network.model.latency_ns), 1);
}

static size_t collective_count(void)
{
    return RUNS * ((size_t)network.job->collectives + 1);
}

/* ---- Ends ---- */

/* An alarm may not call into the runtime, so a thread that stands for the network's card does. */
static void *courier_main(void *unused)
{
    while (!network.is_leaving) {
        struct trip *trip = g_queue_pop_head(&network.due);
        if (trip) {
            network.busy_until = timeline_now();
            weft_complete(&trip->task, NULL);
            g_free(trip);
        } else {
            timeline_sleep(&network.due, 0);
        }
    }
    return unused;
}

static void trip_ring(struct alarm *alarm)
{
    g_queue_push_tail(&network.due, container_of(alarm, struct trip, end));
    timeline_rouse(&network.due);
}

static void news_read(void)
{
    struct link *link = &network.links[network.rank];
    for (; link->news; link->news = link->news->next)
        alarm_set(&link->news->receive->end, link->news->arrival);
    for (size_t *i = &network.collectives_ended; *i < collective_count() && network.collectives[*i].end; ++*i)
        alarm_set(&network.collective_trips[*i]->end, network.collectives[*i].end);
}

/* ---- Starts ---- */

static struct message *message_of(const struct errand *errand)
{
    return &network.messages[(network.runs - 1) * (size_t)network.job->messages + errand->number];
}

/* Each rank's link carries one message at a time in each direction. */
static void send_start(struct trip *trip)
{
    uint32_t peer = trip->errand->deferral->peer;
    struct link *from = &network.links[network.rank], *to = &network.links[peer];
    struct message *message = message_of(trip->errand);
    int64_t ns = wire_ns((double)trip->errand->bytes), leaves = MAX(timeline_now(), from->sends_until);
    alarm_set(&trip->end, from->sends_until = leaves + ns);
    message->arrival = to->receives_until = MAX(leaves + latency_ns(), to->receives_until) + ns;
    if (message->receive) {
        message->next = to->news;
        to->news = message;
    }
    lockstep_announce(peer, message->arrival);
}

static void receive_start(struct trip *trip)
{
    struct message *message = message_of(trip->errand);
    message->receive = trip;
    if (message->arrival) alarm_set(&trip->end, message->arrival);
}

/* A vote and then the data, each through a binary tree's levels. A large reduction or broadcast crosses each
 * link about twice. */
static int64_t collective_cost(const struct errand *errand)
{
    double nodes = network.model.nodes,
           copies = errand->has_shares ? nodes / array_count(network.job->ranks) : 2;
    return ROUNDS_PER_COLLECTIVE * llround(ceil(log2(nodes))) * latency_ns() +
           wire_ns((double)errand->bytes * copies * (1 - 1 / nodes));
}

/* They run one at a time, in order. That in which the ranks meet has the number TRACE_NONE. */
static void collective_start(struct trip *trip)
{
    uint32_t ranks = array_count(network.job->ranks), place = trip->errand->number + 1;
    size_t i = (network.runs - 1) * collective_count() / RUNS + place;
    struct collective *all = network.collectives;
    network.collective_trips[i] = trip;
    all[i].started++;
    all[i].start = MAX(all[i].start, timeline_now());
    all[i].cost = MAX(all[i].cost, collective_cost(trip->errand));
    for (; i < collective_count() && all[i].started == ranks && (i == 0 || all[i - 1].end); i++) {
        all[i].end = MAX(all[i].start, i ? all[i - 1].end : 0) + all[i].cost;
        for (uint32_t rank = 0; rank < ranks; rank++) lockstep_announce(rank, all[i].end);
    }
}

static void trip_start(weft_deferred *task, G_GNUC_UNUSED const char *failure)
{
    struct trip *trip = (struct trip *)task;
    const struct trace_deferral *recorded = trip->errand->deferral;
    switch (trip->errand->role) {
    case WEFT_ROLE_SEND:
        send_start(trip);
        break;
    case WEFT_ROLE_RECEIVE:
        receive_start(trip);
        break;
    case WEFT_ROLE_COLLECTIVE:
        collective_start(trip);
        break;
    default:
        alarm_set(&trip->end, timeline_now() + recorded->end - recorded->start);
    }
    news_read();
}

int network_submit(const struct errand *errand, weft_kernel *kernel, const weft_item *items, size_t count)
{
    const struct trace_deferral *recorded = errand->deferral;
    struct trip *trip = g_new(struct trip, 1);
    *trip = (struct trip){{.start = trip_start,
                           .urgent = recorded->role == WEFT_ROLE_SEND,
                           .traced = {recorded->role, (int)recorded->peer, recorded->channel}},
                          {.ring = trip_ring},
                          errand};
    int status = weft_submit_deferred(kernel, &trip->task, items, count);
    if (status) g_free(trip);
    return status;
}

/* ---- A rank's life ---- */

bool network_run(const struct job *job, const struct network *model, bool (*main)(uint32_t rank, void *data),
                 void *data)
{
    network = (__typeof__(network)){job, *model, .due = G_QUEUE_INIT};
    network.messages = shared_create(RUNS * (size_t)job->messages, sizeof(struct message));
    network.collectives = shared_create(collective_count(), sizeof(struct collective));
    network.links = shared_create(array_count(job->ranks), sizeof(struct link));
    return lockstep_run(array_count(job->ranks), latency_ns(), main, data);
}

void network_join(uint32_t rank)
{
    network.rank = rank;
    network.collective_trips = g_new0(struct trip *, collective_count());
    lockstep_join(news_read);
    if (thread_start(&network.courier, "network", 0, courier_main, NULL)) errx(1, "%s", weft_error());
}

int network_meet(void)
{
    static weft_kernel kernel = {.name = "(meeting)"};
    static const struct trace_deferral untraced;
    static const struct errand meeting = {&untraced, WEFT_ROLE_COLLECTIVE, TRACE_NONE, 0, false};
    network.runs++;
    int status = network_submit(&meeting, &kernel, (weft_item[]){weft_here()}, 1);
    return status ? status : weft_wait();
}

int64_t network_busy_until(void)
{
    return network.busy_until;
}

void network_leave(void)
{
    network.is_leaving = true;
    timeline_rouse(&network.due);
    thread_join(network.courier);
    lockstep_leave();
    g_free(network.collective_trips);
}
