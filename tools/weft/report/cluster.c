/* Each trace is read twice, so that only one is in memory at a time: for its messages, and, once those have
 * been matched, for what its processors did meanwhile. */
#include "tools/weft/report/cluster.h"

#include "tools/weft/report/phrases.h"
#include <err.h>

/* One end of a message. */
struct end {
    uint32_t from, to;
    uint64_t channel;
    uint32_t receives, task;
    int64_t time;
};
typedef ARRAY(struct end) end_array;

struct span {
    int64_t start, end;
    double before; /* the length of the earlier ones */
};
typedef ARRAY(struct span) span_array;

static struct trace *rank_load(struct trace_input input, uint32_t rank)
{
    g_autofree char *path = g_strdup_printf("%s.rank%u", input.path, rank);
    return trace_input_load((struct trace_input){path, input.first_phase});
}

static void ends_collect(struct cluster *cluster, const struct trace *trace, uint64_t origin, end_array ends)
{
    uint32_t number = array_count(cluster->ranks);
    array_push(cluster->ranks,
               {.host = g_string_chunk_insert_const(cluster->texts, trace->host),
                .offset = trace->simulated ? 0 : (int64_t)(trace->origin - origin) % (INT64_C(1) << 60),
                .start = trace->start,
                .end = trace->end,
                .tasks = trace->task_count - array_count(trace->deferrals)});
    struct cluster_rank *rank = &array_last(cluster->ranks);
    array_each (deferral, trace->deferrals) {
        if (deferral->role == WEFT_ROLE_SEND)
            array_push(ends,
                       {number, deferral->peer, deferral->channel, false, deferral->task, deferral->start});
        if (deferral->role != WEFT_ROLE_RECEIVE) continue;
        array_push(ends, {deferral->peer, number, deferral->channel, true, deferral->task, deferral->end});
        const struct trace_step *task = &array_at(trace->steps, deferral->task);
        rank->messages++;
        if (task->access_count)
            rank->bytes += shape_bytes(
                &array_at(trace->regions, array_at(trace->accesses, task->first_access).region).box);
    }
    g_autofree char *ending = trace_explain_ending(trace);
    if (ending)
        array_push(cluster->notes,
                   phrase(cluster->texts, "Rank %u has only part of the run: %s.", number, ending));
}

static int channel_compare(const struct end *a, const struct end *b)
{
    if (a->to != b->to) return ORDER_OF(a->to, b->to);
    return a->from != b->from ? ORDER_OF(a->from, b->from) : ORDER_OF(a->channel, b->channel);
}

static int end_compare(const void *first, const void *second)
{
    const struct end *a = first, *b = second;
    int order = channel_compare(a, b);
    return order                        ? order
           : a->receives != b->receives ? ORDER_OF(a->receives, b->receives)
                                        : ORDER_OF(a->task, b->task);
}

/* The flights' times are still those of their own traces. */
static void ends_match(struct cluster *cluster, end_array ends)
{
    array_sort(ends, end_compare);
    for (uint32_t send = 0, i = 0; i < array_count(ends); i++) {
        const struct end *end = &array_at(ends, i);
        if (channel_compare(&array_at(ends, send), end) != 0) send = i;
        if (end->receives && !array_at(ends, send).receives)
            array_push(cluster->flights, {array_at(ends, send++).time, end->time, end->from, end->to});
    }
    size_t unmatched = array_count(ends) - 2 * array_count(cluster->flights);
    if (unmatched)
        array_push(cluster->notes, phrase(cluster->texts, "The other end of %s is in no trace.",
                                          phrase_count(cluster->texts, unmatched, "message")));
}

/* The hosts' clocks are trusted, except that no message may arrive before it was sent. */
static void clocks_align(struct cluster *cluster)
{
    enum { MOST_ROUNDS = 64 };
    int64_t worst = 0, start = INT64_MAX, end = INT64_MIN;
    bool moved = true;
    for (int round = 0; moved && round < MOST_ROUNDS; round++) {
        moved = false;
        array_each (flight, cluster->flights) {
            int64_t *offset = &array_at(cluster->ranks, flight->to).offset;
            int64_t early =
                flight->sent + array_at(cluster->ranks, flight->from).offset - flight->received - *offset;
            if (early <= 0 || *offset > INT64_C(1) << 60) continue;
            *offset += early;
            worst = MAX(worst, early);
            moved = true;
        }
    }
    if (worst >= 10000)
        array_push(cluster->notes, phrase(cluster->texts,
                                          "The ranks' clocks differ, and were moved by up to %s so that no "
                                          "message arrives before it is sent.",
                                          phrase_time(cluster->texts, (double)worst)));
    array_each (rank, cluster->ranks) {
        start = MIN(start, rank->start + rank->offset);
        end = MAX(end, rank->end + rank->offset);
    }
    cluster->ns = MAX(end - start, 1);
    array_each (rank, cluster->ranks) rank->offset -= start;
    array_each (flight, cluster->flights) {
        flight->sent += array_at(cluster->ranks, flight->from).offset;
        flight->received = MAX(flight->sent, flight->received + array_at(cluster->ranks, flight->to).offset);
    }
}

static int span_compare(const void *a, const void *b)
{
    return ORDER_OF(((const struct span *)a)->start, ((const struct span *)b)->start);
}

/* Returns their length. */
static double spans_unite(span_array spans)
{
    uint32_t kept = 0;
    double length = 0;
    array_sort(spans, span_compare);
    array_each (span, spans) {
        struct span *last = kept ? &array_at(spans, kept - 1) : NULL;
        if (!last || span->start > last->end)
            *(last = &array_at(spans, kept++)) = (struct span){span->start, span->end, length};
        last->end = MAX(last->end, span->end);
        length = last->before + (double)(last->end - last->start);
    }
    array_resize(spans, kept);
    return length;
}

static double spans_length_until(span_array spans, int64_t time)
{
    uint32_t low = 0, high = array_count(spans);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        *(array_at(spans, middle).start < time ? &low : &high) =
            middle + (array_at(spans, middle).start < time);
    }
    const struct span *span = low ? &array_at(spans, low - 1) : NULL;
    return span ? span->before + (double)(MIN(time, span->end) - span->start) : 0;
}

/* Of the workers, or of the devices. */
struct usage {
    double lanes, busy_ns, hidden_ns, bins[CLUSTER_BINS];
};

static void lane_measure(struct usage *usage, const struct trace_lane *lane, const struct cluster_rank *rank,
                         span_array spans, int64_t run_ns)
{
    usage->lanes += lane->kind != TRACE_LANE_THREAD;
    array_each (slice, lane->slices) {
        int64_t start = MAX(slice->start, rank->start) + rank->offset,
                end = MIN(slice->end, rank->end) + rank->offset;
        if (end <= start || slice->activity == TRACE_IN_SEARCH || slice->activity == TRACE_IN_SLEEP ||
            (lane->kind == TRACE_LANE_THREAD && slice->activity != TRACE_IN_TASK))
            continue;
        usage->busy_ns += (double)(end - start);
        usage->hidden_ns += spans_length_until(spans, end) - spans_length_until(spans, start);
        double left = (double)start * CLUSTER_BINS / (double)run_ns,
               right = (double)end * CLUSTER_BINS / (double)run_ns;
        for (int bin = (int)CLAMP(left, 0, CLUSTER_BINS); bin < right && bin < CLUSTER_BINS; bin++)
            usage->bins[bin] += MIN(right, bin + 1) - MAX(left, bin);
    }
}

/* A rank is as busy as its workers or as its devices, whichever are busier. */
static void rank_measure(struct cluster *cluster, uint32_t number, const struct trace *trace,
                         uint32_t *next_flight)
{
    struct cluster_rank *rank = &array_at(cluster->ranks, number);
    span_array spans;
    array_init(spans);
    for (; *next_flight < array_count(cluster->flights) &&
           array_at(cluster->flights, *next_flight).to == number;
         ++*next_flight)
        array_push(spans, {array_at(cluster->flights, *next_flight).sent,
                           array_at(cluster->flights, *next_flight).received, 0});
    array_each (deferral, trace->deferrals)
        if (deferral->role == WEFT_ROLE_COLLECTIVE)
            array_push(spans, {deferral->start + rank->offset, deferral->end + rank->offset, 0});
    rank->communication_ns = spans_unite(spans);

    struct usage usages[2] = {0};
    array_each (lane, trace->lanes)
        if (lane->kind <= TRACE_LANE_DEVICE)
            lane_measure(&usages[lane->kind == TRACE_LANE_DEVICE], lane, rank, spans, cluster->ns);
    const struct usage *usage =
        &usages[usages[1].busy_ns * usages[0].lanes > usages[0].busy_ns * usages[1].lanes];
    double lanes = MAX(usage->lanes, 1);
    rank->busy_ns = usage->busy_ns / lanes;
    rank->hidden_ns = MIN(usage->hidden_ns / lanes, rank->communication_ns);
    for (int bin = 0; bin < CLUSTER_BINS; bin++) rank->busy[bin] = (float)MIN(usage->bins[bin] / lanes, 1);
    array_free(spans);
}

static bool rank_exists(const char *path, uint32_t rank)
{
    g_autofree char *name = g_strdup_printf("%s.rank%u", path, rank);
    return g_file_test(name, G_FILE_TEST_EXISTS);
}

/* Rank 0 knows how many there are, which leaves out the traces of an earlier, larger job. */
static bool messages_read(struct cluster *cluster, struct trace_input input, end_array ends)
{
    uint64_t origin = 0;
    for (uint32_t rank = 0, ranks = 0; ranks ? rank < ranks : rank_exists(input.path, rank); rank++) {
        struct trace *trace = rank_load(input, rank);
        if (!trace) return false;
        if (rank == 0) {
            ranks = trace->ranks;
            origin = trace->origin;
            cluster->program = g_string_chunk_insert(cluster->texts, trace->program);
        }
        bool belongs = trace->rank == rank && trace->ranks == ranks;
        if (belongs) ends_collect(cluster, trace, origin, ends);
        if (!belongs)
            warnx("\"%s.rank%u\" is of another job than rank 0's: it is rank %u of %u", input.path, rank,
                  trace->rank, trace->ranks);
        trace_free(trace);
        if (!belongs) return false;
    }
    return true;
}

struct cluster *cluster_load(struct trace_input input)
{
    struct cluster *cluster = g_new0(struct cluster, 1);
    end_array ends;
    array_init(ends);
    array_init(cluster->ranks);
    array_init(cluster->flights);
    array_init(cluster->notes);
    cluster->texts = g_string_chunk_new(4096);
    bool ok = messages_read(cluster, input, ends);
    if (ok) {
        ends_match(cluster, ends);
        clocks_align(cluster);
    }
    array_free(ends);
    for (uint32_t rank = 0, next_flight = 0; ok && rank < array_count(cluster->ranks); rank++) {
        struct trace *trace = rank_load(input, rank);
        if (!(ok = trace != NULL)) break;
        rank_measure(cluster, rank, trace, &next_flight);
        trace_free(trace);
    }
    if (ok) return cluster;
    cluster_free(cluster);
    return NULL;
}

void cluster_free(struct cluster *cluster)
{
    arrays_free(cluster->ranks.array, cluster->flights.array, cluster->notes.array, NULL);
    g_string_chunk_free(cluster->texts);
    g_free(cluster);
}
