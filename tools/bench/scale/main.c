/* Takes one measurement of Weft alone, checks the result, and prints one line for the driver. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <weft.h>

#include "scale/pattern.h"
#include "status.h"
#include "support.h"

static const char usage[] =
    "arguments: THREADS SECONDS CASE TASKS STEPS\n"
    "CASE is a name from the tables of `weft-bench scale`, whose --verbose shows the\n"
    "arguments of each run. SECONDS is how long a case sleeps, if it does. STEPS\n"
    "multiplications delay each task.";

struct request {
    weft_config config;
    double seconds;
    size_t tasks;
    long steps;
};

static void seconds_sleep(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)(1e9 * (seconds - (double)whole))}, NULL);
}

static void sleep_cpu(void *const *arg)
{
    seconds_sleep(weft_arg(arg, 0, double));
}

static weft_kernel sleep_kernel = {.name = "sleep", .cpu = sleep_cpu};

/* getrusage would count the process that this one was forked from. */
static void peak_memory_print(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status) err(1, "/proc/self/status");
    char line[256];
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            printf("%.2f MB at the peak\n", strtod(line + 6, NULL) * 1024e-6);
    fclose(status);
}

/* The seconds that a new stream takes, from the first submission to the end of the wait. */
static double pattern_time(const struct pattern *pattern, size_t tasks, long steps, bool direct)
{
    struct stream stream = stream_new(pattern, tasks, steps);
    stream.direct = direct;
    double start = clock_seconds();
    pattern->submit(&stream);
    status_check(weft_wait());
    double seconds = clock_seconds() - start;
    stream_check(pattern, &stream);
    return seconds;
}

/* Overhead is the time of the threads that the pattern can use, less that of the bodies alone. */
static void pattern_measure(const struct pattern *pattern, const struct request *request)
{
    enum { WARM_UP = 5000, SAMPLE = 100000 };
    pattern_time(pattern, WARM_UP, request->steps, false);
    double ns = 1e9 * pattern_time(pattern, request->tasks, request->steps, false) / (double)request->tasks;
    if (request->steps == 0) {
        printf("%.3f ns per task\n", ns);
        return;
    }
    size_t sample = request->tasks < SAMPLE ? request->tasks : SAMPLE;
    double body_ns = 1e9 * pattern_time(pattern, sample, request->steps, true) / (double)sample;
    int threads = weft_worker_count();
    if (pattern->width && pattern->width < threads) threads = pattern->width;
    printf("%.3f ns of overhead per task of %.0f ns\n", threads * ns - body_ns, body_ns);
}

static void blocked_measure(const struct request *request)
{
    const struct pattern *chain = pattern_find("chain");
    struct stream stream = stream_new(chain, request->tasks, request->steps);
    /* The priority keeps the sleep out of this call, where it would block nothing. */
    weft_task(&sleep_kernel, weft_value(request->seconds), weft_inout(stream.cells, 1), weft_priority(1));
    chain->submit(&stream);
    status_check(weft_wait());
    peak_memory_print();
    stream_check(chain, &stream);
}

static void count_cpu(void *const *arg)
{
    struct cell *count = &weft_arg(arg, 1, struct cell *)[weft_worker_id()];
    count->value = value_delay(count->value + 1, weft_arg(arg, 0, long));
}

static weft_kernel count_kernel = {.name = "count", .cpu = count_cpu};

/* The regions are address space with no memory behind it, so the peak is Weft's own. */
static void new_regions_measure(const struct request *request)
{
    size_t bytes = request->tasks * sizeof(struct cell);
    struct cell *regions = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (regions == MAP_FAILED) err(1, "cannot reserve %zu bytes", bytes);
    struct cell *counts = memory_get(weft_worker_count(), sizeof *counts);
    for (size_t i = 0; i < request->tasks; i++)
        weft_task(&count_kernel, weft_value(request->steps), weft_value(counts), weft_inout(regions + i, 1));
    status_check(weft_wait());
    peak_memory_print();

    size_t ran = 0;
    for (int i = 0; i < weft_worker_count(); i++) ran += counts[i].value;
    if (ran != request->tasks) errx(1, "wrong result: %zu of %zu tasks ran", ran, request->tasks);
    free(counts);
    munmap(regions, bytes);
}

/* The long task, if SECONDS is not 0, shares no data with the stream and is not waited for. */
static void stream_measure(const struct request *request)
{
    static struct cell apart;
    const struct pattern *inout = pattern_find("inout");
    struct stream stream = stream_new(inout, request->tasks, request->steps);
    double start = clock_seconds();
    if (request->seconds > 0) weft_task(&sleep_kernel, weft_value(request->seconds), weft_inout(&apart, 1));
    status_check(weft_scope_begin());
    inout->submit(&stream);
    status_check(weft_scope_end());
    printf("%.3f ms\n", 1e3 * (clock_seconds() - start));
    stream_check(inout, &stream);
}

/* From the end of a wait on, so the workers' last spin counts. */
static void idle_measure(const struct request *request)
{
    pattern_time(pattern_find("inout"), request->tasks, request->steps, false);
    clock_t used = clock();
    double start = clock_seconds();
    seconds_sleep(request->seconds);
    printf("%.4f %% of a core\n",
           100 * (double)(clock() - used) / CLOCKS_PER_SEC / (clock_seconds() - start));
}

static void case_measure(const char *name, const struct request *request)
{
    static const struct {
        const char *name;
        void (*measure)(const struct request *request);
    } cases[] = {{"blocked", blocked_measure},
                 {"new-regions", new_regions_measure},
                 {"stream", stream_measure},
                 {"idle", idle_measure}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (strcmp(name, cases[i].name) != 0) continue;
        cases[i].measure(request);
        return;
    }
    const struct pattern *pattern = pattern_find(name);
    if (!pattern) errx(2, "%s", usage);
    pattern_measure(pattern, request);
}

int main(int argc, char **argv)
{
    if (argc != 6) errx(2, "%s", usage);
    struct request request = {.config.workers = (int)integer_parse(argv[1], "THREADS", 1, 4096),
                              .seconds = number_parse(argv[2], "SECONDS", 0, 3600),
                              .tasks = integer_parse(argv[4], "TASKS", 4, 1000000000),
                              .steps = integer_parse(argv[5], "STEPS", 0, 1000000000)};
    status_check(weft_init(&request.config));
    case_measure(argv[3], &request);
    status_check(weft_shutdown());
    return 0;
}
