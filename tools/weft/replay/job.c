#include "tools/weft/replay/job.h"

#include "tools/weft/trace/input.h"
#include <err.h>
#include <math.h>

static struct trace *rank_add(struct job *job, const char *path)
{
    struct trace *trace = trace_load(path);
    if (!trace) exit(1);
    array_push(job->ranks, {.trace = trace});
    return trace;
}

/* With some launchers, a trace does not know how many ranks there are. */
static void ranks_add(struct job *job, const char *path)
{
    for (uint32_t rank = 0, ranks = 0; !ranks || rank < ranks; rank++) {
        g_autofree char *name = g_strdup_printf("%s.rank%u", path, rank);
        if (rank && !ranks && !g_file_test(name, G_FILE_TEST_EXISTS)) return;
        if (MAX(ranks, rank + 1) > JOB_MAX_RANKS)
            errx(1, "the job has over %d ranks; trace a smaller one, and give --nodes", JOB_MAX_RANKS);
        const struct trace *trace = rank_add(job, name);
        if (rank == 0) ranks = trace->ranks;
        if (trace->rank != rank || trace->ranks != ranks)
            errx(1, "\"%s\" is of another job than rank 0's", name);
    }
}

static void errands_list(struct job_rank *rank)
{
    const struct trace *trace = rank->trace;
    rank->errands = g_new0(struct errand, array_count(trace->steps) + 1);
    array_each (deferral, trace->deferrals) {
        const struct trace_step *step = &array_at(trace->steps, deferral->task);
        struct errand *errand = &rank->errands[deferral->task];
        errand->deferral = deferral;
        for (uint32_t i = 0; i < step->access_count; i++) {
            uint32_t region = array_at(trace->accesses, step->first_access + i).region;
            errand->bytes = MAX(errand->bytes, shape_bytes(&array_at(trace->regions, region).box));
        }
        errand->has_shares = deferral->role == WEFT_ROLE_COLLECTIVE &&
                             g_regex_match_simple("gather|scatter|alltoall", step_name(trace, step), 0, 0);
    }
}

/* `channels` holds, for each sender, receiver and channel, the sends that no receive has taken yet. */
static void ends_visit(struct job *job, GHashTable *channels, enum weft_role role)
{
    for (uint32_t own = 0; own < array_count(job->ranks); own++) {
        const struct job_rank *rank = &array_at(job->ranks, own);
        for (struct errand *end = rank->errands; end != rank->errands + array_count(rank->trace->steps);
             end++) {
            if (!end->deferral || end->deferral->role != role) continue;
            bool sends = role == WEFT_ROLE_SEND;
            uint64_t peer = end->deferral->peer,
                     words[] = {sends ? own : peer, sends ? peer : own, end->deferral->channel};
            g_autoptr(GBytes) key = g_bytes_new(words, sizeof words);
            GQueue *queue = g_hash_table_lookup(channels, key);
            if (!queue) g_hash_table_insert(channels, g_bytes_ref(key), queue = g_queue_new());
            if (sends) g_queue_push_tail(queue, end);
            struct errand *send = sends ? NULL : g_queue_pop_head(queue);
            if (!send) continue;
            send->role = WEFT_ROLE_SEND;
            end->role = WEFT_ROLE_RECEIVE;
            send->number = end->number = job->messages++;
        }
    }
}

static void messages_match(struct job *job)
{
    g_autoptr(GHashTable) channels = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_queue_free);
    ends_visit(job, channels, WEFT_ROLE_SEND);
    ends_visit(job, channels, WEFT_ROLE_RECEIVE);
    uint32_t ends = 0;
    array_each (rank, job->ranks)
        array_each (deferral, rank->trace->deferrals)
            ends += deferral->role == WEFT_ROLE_SEND || deferral->role == WEFT_ROLE_RECEIVE;
    if (ends > 2 * job->messages)
        warnx(
            "warning: the other end of %u of the messages is in no trace, so they take their recorded times",
            ends - 2 * job->messages);
}

/* A trace does not name communicators, so the nth collective of each rank is taken to be the same one. */
static void collectives_match(struct job *job)
{
    for (uint32_t own = 0; own < array_count(job->ranks); own++) {
        const struct job_rank *rank = &array_at(job->ranks, own);
        uint32_t count = 0;
        for (struct errand *errand = rank->errands; errand != rank->errands + array_count(rank->trace->steps);
             errand++) {
            if (!errand->deferral || errand->deferral->role != WEFT_ROLE_COLLECTIVE) continue;
            errand->role = WEFT_ROLE_COLLECTIVE;
            errand->number = count++;
        }
        if (own == 0) job->collectives = count;
        if (count != job->collectives)
            errx(1,
                 "rank 0 has %u collectives and rank %u has %u, but a replay needs all ranks in each; "
                 "one rank's trace can be replayed alone",
                 job->collectives, own, count);
    }
}

struct job *job_load(const char *path)
{
    struct job *job = g_new0(struct job, 1);
    array_init(job->ranks);
    if (cluster_has_traces(path))
        ranks_add(job, path);
    else
        rank_add(job, path);
    if (!job_has_network(job)) return job;
    array_each (rank, job->ranks) errands_list(rank);
    messages_match(job);
    collectives_match(job);
    return job;
}

void job_prepare(struct job *job, const struct machine *machine)
{
    array_each (rank, job->ranks) {
        g_autoptr(GError) error = NULL;
        const struct trace *trace = rank->trace;
        const struct workload *workload = rank->workload = workload_create(trace, machine, &error);
        if (!workload) errx(1, "%s", error->message);
        job->tasks += workload->tasks;
        job->left_out += workload->left_out - (rank->errands ? array_count(trace->deferrals) : 0);
        job->recorded_ns = fmax(job->recorded_ns, (double)(trace->end - trace->start));
        job->critical_ns = fmax(job->critical_ns, workload->critical_ns);
        job->area_ns = fmax(job->area_ns, workload->area_ns);
    }
}

void job_free(struct job *job)
{
    array_each (rank, job->ranks) {
        workload_free(rank->workload);
        g_free(rank->errands);
        trace_free(rank->trace);
    }
    array_free(job->ranks);
    g_free(job);
}
