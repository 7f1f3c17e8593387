/* weft replay: a trace's run on another machine, or under another policy. */
#include "tools/weft/commands.h"

#include "runtime/base/settings.h"
#include "runtime/builtins.h"
#include "tools/weft/console.h"
#include "tools/weft/replay/lockstep.h"
#include "tools/weft/replay/program.h"
#include "tools/weft/trace/progress.h"
#include <err.h>
#include <glib/gstdio.h>
#include <math.h>
#include <sys/wait.h>

static const struct help help = {
    .operands = "TRACE",
    .summary =
        "Runs a trace through the runtime again, in virtual time, and prints how long it takes beside\n"
        "the lower bounds.",
    .examples = "WEFT_TRACE=run.trace ./solver\n"
                "weft replay run.trace --cores 16\n"
                "weft replay run.trace --machine node --sched all\n"
                "weft info --machine > here.machine\n"
                "weft replay run.trace --machine here.machine -o replayed.trace\n"
                "WEFT_TRACE=job.trace mpiexec -n 4 ./solver\n"
                "weft replay job.trace --nodes 1024",
};

struct options {
    char **operands, *machine, *sched, *output, *cores, *nodes;
    gboolean cold;
};

/* Each policy runs in a process of its own, which shares this with the command. */
struct attempt {
    struct trial trial;
    struct outcome outcome;
    pid_t process;
    bool done;
};

static struct options options_parse(int argc, char **argv)
{
    struct options options = {0};
    const GOptionEntry entries[] = {
        {"machine", 'm', 0, G_OPTION_ARG_FILENAME, &options.machine,
         "A description's file, or one of " MACHINES_SHIPPED " (default: the trace's machine)", "NAME"},
        {"cores", 'c', 0, G_OPTION_ARG_STRING, &options.cores, "Give the machine this many cores", "N"},
        {"nodes", 'n', 0, G_OPTION_ARG_STRING, &options.nodes,
         "Scale a job of several ranks up to this many, one on each node", "N"},
        {"sched", 's', 0, G_OPTION_ARG_FILENAME, &options.sched,
         "Policies with commas between, or all (default: the trace's)", "POLICY"},
        {"cold", 0, 0, G_OPTION_ARG_NONE, &options.cold, "Model a first run, with no costs learned yet",
         NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
         "Write the replay's trace; with several policies, to FILE.POLICY", "FILE"},
        {0},
    };
    options.operands = arguments_parse(argc, argv, &help, entries, NULL);
    if (g_strv_length(options.operands) != 1)
        errx(EXIT_USAGE, "replay takes one trace; see weft replay --help");
    return options;
}

static void options_free(struct options *options)
{
    g_strfreev(options->operands);
    g_free(options->machine);
    g_free(options->sched);
    g_free(options->output);
    g_free(options->cores);
    g_free(options->nodes);
}

static guint64 count_parse(const char *option, const char *text, int most)
{
    guint64 count;
    if (!g_ascii_string_to_unsigned(text, 10, 1, (guint64)most, &count, NULL))
        errx(EXIT_USAGE, "%s takes a whole number from 1 to %d, not \"%s\"", option, most, text);
    return count;
}

static void nodes_set(struct network *network, const char *text, const struct job *job)
{
    int ranks = (int)array_count(job->ranks);
    if (text) network->nodes = (int)count_parse("--nodes", text, MAX_NODES);
    if (network->nodes == 0) network->nodes = ranks;
    if (network->nodes < ranks)
        errx(EXIT_USAGE, "the job has %d ranks, so it needs that many nodes, not %d", ranks, network->nodes);
    if (network->nodes == 1 || ranks > 1) return;
    if (text) errx(EXIT_USAGE, "--nodes needs the traces of two or more ranks, named without their .rankN");
    warnx("warning: the trace is of one process, so only one of the machine's nodes is used");
}

static void cores_set(struct machine *machine, const char *text)
{
    guint64 cores = count_parse("--cores", text, MAX_WORKERS);
    if (cores % (guint64)machine->numa_nodes)
        errx(EXIT_USAGE, "%s cores do not divide evenly among the machine's %d NUMA nodes", text,
             machine->numa_nodes);
    machine->cores = (int)cores;
}

static struct machine *machine_choose(const struct options *options, const struct job *job)
{
    const struct trace *trace = array_at(job->ranks, 0).trace;
    g_autoptr(GError) error = NULL;
    struct machine *machine =
        options->machine ? machine_load(options->machine, &error) : machine_of_trace(trace);
    if (error) errx(1, "%s", error->message);
    if (options->cores && !options->machine) machine->numa_nodes = 1;
    if (options->cores) cores_set(machine, options->cores);
    if (machine->cores > MAX_WORKERS)
        errx(1, "the trace has %d workers, and the limit is %d", machine->cores, MAX_WORKERS);
    nodes_set(&machine->network, options->nodes, job);
    machine_complete(machine, trace);
    return machine;
}

/* A trace names its policy, but is never allowed to name a plug-in to load. */
static char **policies_choose(const char *wanted, const struct trace *trace)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(wanted ?: "", ",", -1);
    const char *recorded = builtin_policies[0]->name;
    for (const weft_policy *const *policy = builtin_policies; *policy; policy++)
        if (strcmp((*policy)->name, trace->policy) == 0) recorded = trace->policy;
    for (char **word = words; *word; word++) {
        bool all = g_ascii_strcasecmp(g_strstrip(*word), "all") == 0;
        if (!**word) errx(EXIT_USAGE, "--sched has an empty name in \"%s\"", wanted);
        if (!all) g_strv_builder_add(names, *word);
        for (const weft_policy *const *policy = builtin_policies; all && *policy; policy++)
            g_strv_builder_add(names, (*policy)->name);
    }
    if (!*words) g_strv_builder_add(names, recorded);
    return g_strv_builder_end(names);
}

static bool files_are_one(const char *first, const char *second)
{
    GStatBuf a, b;
    return second && g_stat(first, &a) == 0 && g_stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static char *output_name(const struct options *options, const char *policy, bool several)
{
    if (!options->output) return NULL;
    g_autofree char *base = g_path_get_basename(policy);
    char *name = several ? g_strconcat(options->output, ".", base, NULL) : g_strdup(options->output);
    g_autofree char *first = g_strconcat(name, ".rank0", NULL),
                    *input = g_strconcat(options->operands[0], ".rank0", NULL);
    if (files_are_one(name, options->operands[0]) || files_are_one(name, options->machine) ||
        files_are_one(first, input))
        errx(EXIT_USAGE, "the output would overwrite \"%s\", which is an input", name);
    return name;
}

static void attempt_finish(const struct attempt *attempt)
{
    int status = 0;
    waitpid(attempt->process, &status, 0);
    if (WIFSIGNALED(status))
        warnx("the replay under %s ended with: %s", attempt->trial.policy, strsignal(WTERMSIG(status)));
}

static void attempts_run(const struct job *job, struct attempt *attempts, guint count)
{
    guint at_once = g_get_num_processors(), finished = 0;
    for (guint i = 0; i < count; i++) {
        if (i - finished == at_once) attempt_finish(&attempts[finished++]);
        pid_t process = fork();
        if (process < 0) err(1, "cannot start a replay");
        if (process == 0) {
            attempts[i].done = program_replay(job, &attempts[i].trial, &attempts[i].outcome);
            _exit(0);
        }
        attempts[i].process = process;
    }
    while (finished < count) attempt_finish(&attempts[finished++]);
}

static void heading_print(const struct options *options, const struct job *job)
{
    const struct machine *machine = array_at(job->ranks, 0).workload->machine;
    printf("trace          %u tasks", job->tasks);
    if (job_has_network(job))
        printf(", %u messages and %u collectives of %u ranks", job->messages, job->collectives,
               array_count(job->ranks));
    printf(", recorded in %.3f ms under %s\n", job->recorded_ns / 1e6, array_at(job->ranks, 0).trace->policy);
    printf("machine        %s: %d core%s", options->machine ?: "the trace's", machine->cores,
           machine->cores == 1 ? "" : "s");
    if (machine->numa_nodes > 1) printf(" in %d NUMA nodes", machine->numa_nodes);
    array_each (group, machine->groups) printf(", %d x %s", group->count, group->model.name);
    if (job_has_network(job))
        printf("\nnetwork        %d nodes, %g us, %g GB/s", machine->network.nodes,
               machine->network.latency_ns / 1e3, machine->network.bandwidth);
    printf("\ncosts          %s\n", options->cold ? "not learned yet" : "already learned");
    printf("critical path  %.3f ms\narea bound     %.3f ms\n\n", job->critical_ns / 1e6, job->area_ns / 1e6);
    printf("%-12s %12s %10s %13s %12s %12s\n", "policy", "makespan/ms", "over bound", "device tasks",
           "moved/MB", "remote/MB");
}

static void attempt_print(const struct attempt *attempt, const struct job *job)
{
    const struct outcome *outcome = &attempt->outcome;
    double bound = fmax(job->critical_ns, job->area_ns), ns = (double)outcome->makespan_ns;
    printf("%-12s %12.3f %9.3fx %13u %12.3f %12.3f\n", attempt->trial.policy, ns / 1e6,
           bound > 0 ? ns / bound : 1, outcome->device_tasks, (double)outcome->bytes_moved / 1e6,
           (double)outcome->remote_bytes / 1e6);
}

static bool policies_compare(const struct options *options, const struct job *job)
{
    g_auto(GStrv) policies = policies_choose(options->sched, array_at(job->ranks, 0).trace);
    guint count = g_strv_length(policies), done = 0;
    struct attempt *attempts = shared_create(count, sizeof *attempts);
    for (guint i = 0; i < count; i++)
        attempts[i].trial =
            (struct trial){policies[i], output_name(options, policies[i], count > 1), options->cold};
    attempts_run(job, attempts, count);
    for (guint i = 0; i < count; i++) {
        if (attempts[i].done && done++ == 0) heading_print(options, job);
        if (attempts[i].done) attempt_print(&attempts[i], job);
        g_free((char *)attempts[i].trial.output);
    }
    if (fflush(stdout) != 0) err(1, "cannot write the result");
    return done == count;
}

int replay_command(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    struct job *job = job_load(options.operands[0]);
    struct machine *machine = machine_choose(&options, job);
    job_prepare(job, machine);
    progress_end();
    if (job->tasks == 0) errx(1, "%s has no task that ran", options.operands[0]);
    if (job->left_out)
        warnx("warning: %u of the trace's tasks never ran%s, and are left out", job->left_out,
              job_has_network(job) ? "" : " or are messages");
    const struct trace *trace = array_at(job->ranks, 0).trace;
    if (trace->is_openmp && machine->cores != (int)array_count(trace->workers))
        warnx("warning: parallel regions keep the threads that they had, and only tasks spread over other "
              "cores");
    bool ok = policies_compare(&options, job);
    job_free(job);
    machine_free(machine);
    options_free(&options);
    return !ok;
}
