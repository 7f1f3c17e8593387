/* The sections device, overlap and eviction: Weft against hand-written OpenCL and StarPU.
 * Every run's checksum must equal the hand-written program's. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

#include "bench_config.h"
#include "driver/options.h"
#include "driver/rows.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "support.h"

enum column { BY_HAND, ON_WEFT, BLOCKING, RESILIENT, ON_STARPU, COLUMNS };

static const struct {
    const char *runner, *variables;
} columns[COLUMNS] = {
    [BY_HAND] = {"hand", ""},
    [ON_WEFT] = {"weft", ""},
    [BLOCKING] = {"weft", "WEFT_BLOCKING_KERNELS=1"},
    [RESILIENT] = {"weft", "WEFT_RESILIENT=1"},
    /* The layer would otherwise stop StarPU for polling commands that it has not flushed. */
    [ON_STARPU] = {"starpu", "STARPU_SILENT=1 GPU_LAYER_LENIENT=1"},
};

static const char *const starpu_for_speed[] = {
    "STARPU_SCHED=dmda STARPU_OPENCL_PIPELINE=4",
    "STARPU_SCHED=lws STARPU_OPENCL_PIPELINE=4",
    "STARPU_SCHED=eager STARPU_OPENCL_PIPELINE=4",
    "STARPU_SCHED=eager STARPU_OPENCL_PIPELINE=0",
    "STARPU_SCHED=eager STARPU_OPENCL_PIPELINE=4 STARPU_WORKERS_NOBIND=1",
    NULL};

#define NO_CLEANING " STARPU_MINIMUM_CLEAN_BUFFERS=0 STARPU_TARGET_CLEAN_BUFFERS=0"
static const char *const starpu_for_bytes[] = {
    "STARPU_SCHED=dmdar" NO_CLEANING, "STARPU_SCHED=dmdar STARPU_PREFETCH=0" NO_CLEANING,
    "STARPU_SCHED=dmdas" NO_CLEANING, "STARPU_SCHED=lws" NO_CLEANING,
    "STARPU_SCHED=eager" NO_CLEANING, NULL};

struct job {
    const char *label, *words, *quick_words;
    const char *layer; /* its settings; NULL for no layer */
    int memory_mib;    /* if not 0, the device's limit, and the figure is bytes */
};

/* `checksum` is empty until the hand-written program has run. Returns milliseconds, or MiB. */
static double job_run(const struct job *job, enum column column, const char *choice, char checksum[32])
{
    char *name = text_format("device/weft-bench-device-%s", columns[column].runner),
         *path = sibling_path(name);
    char *folder = sibling_path(job->layer ? "simulated" : ""), *home = text_format("STARPU_HOME=%s", folder);
    char *limits = text_format("WEFT_DEVICE_MEMORY=%1$dM STARPU_LIMIT_OPENCL_MEM=%1$d", job->memory_mib);
    struct command command = command_new(path, options.quick || job->memory_mib ? 0 : 0.1,
                                         options.quick ? job->quick_words : job->words);
    command_set_all(&command, columns[column].variables);
    command_set_all(&command, choice);
    command.is_peer = column == ON_STARPU;
    if (column == ON_STARPU) command_set(&command, home);
    if (job->layer) command_set(&command, "OPENCL_LAYERS=" GPU_LAYER_PATH);
    if (job->layer) command_set_all(&command, job->layer);
    if (job->memory_mib) command_set_all(&command, limits);

    double figure = command_run(&command);
    const char *bytes = strstr(command.output, "bytes "), *sum = strstr(command.output, "checksum ");
    if (sum && !checksum[0]) snprintf(checksum, 32, "%s", sum);
    if (!bytes || !sum || strcmp(sum, checksum) != 0) {
        command_print(&command);
        errx(1, "wrong result: the hand-written program gave %s", checksum);
    }
    if (job->memory_mib) figure = strtod(bytes + strlen("bytes "), NULL) / (1 << 20);
    command_free(&command);
    char *texts[] = {name, path, folder, home, limits};
    for (size_t i = 0; i < COUNT_OF(texts); i++) free(texts[i]);
    return figure;
}

static const char *starpu_tune(const struct job *job, char checksum[32])
{
    const char *const *choices = job->memory_mib ? starpu_for_bytes : starpu_for_speed, *best = *choices;
    for (double least = INFINITY; *choices && !options.quick; choices++) {
        double figure = job_run(job, ON_STARPU, *choices, checksum);
        if (figure < least) best = *choices;
        least = fmin(least, figure);
    }
    return best;
}

/* The columns take turns, so that a disturbance falls on them alike. One that is left out gets NAN. */
static void job_measure(const struct job *job, unsigned wanted, double figures[COLUMNS])
{
    if (!(options.runtimes & RUNTIME_BIT(STARPU))) wanted &= ~(1U << ON_STARPU);
    double samples[COLUMNS][MOST_REPETITIONS];
    char checksum[32] = "";
    const char *choices[COLUMNS] = {"", "", "", ""};
    int repetitions = job->memory_mib ? 1 : options.repetitions;
    for (int i = 0; i < repetitions; i++) {
        for (int column = 0; column < COLUMNS; column++) {
            if (!(wanted >> column & 1)) continue;
            if (!choices[column]) choices[column] = starpu_tune(job, checksum);
            samples[column][i] = job_run(job, column, choices[column], checksum);
        }
    }
    for (int column = 0; column < COLUMNS; column++)
        figures[column] = wanted >> column & 1 ? samples_median(samples[column], repetitions) : NAN;
}

static void row_print(const char *label, const double *figures, size_t count)
{
    row_begin(label);
    for (size_t i = 0; i < count; i++) isnan(figures[i]) ? row_add_text("-") : row_add_number(figures[i]);
    row_end();
}

static void times_print(const char *title, const struct job *jobs, size_t count)
{
    static const char *const headings[] = {"case",      "hand",   "weft",      "blocking",
                                           "resilient", "starpu", "weft/hand", "starpu/weft"};
    table_begin(title, headings, COUNT_OF(headings));
    for (const struct job *job = jobs; job != jobs + count; job++) {
        double figures[COLUMNS + 2];
        /* The layer's clock does not suit StarPU, which does not flush what it polls. */
        job_measure(job, job->layer ? ~(1U << ON_STARPU) : ~0U, figures);
        figures[COLUMNS] = figures[ON_WEFT] / figures[BY_HAND];
        figures[COLUMNS + 1] = figures[ON_STARPU] / figures[ON_WEFT];
        row_print(job->label, figures, COUNT_OF(figures));
    }
}

static void bytes_print(const struct job *jobs, size_t count)
{
    static const char *const headings[] = {"case", "no limit", "weft", "starpu", "starpu/weft"};
    table_begin("eviction: MiB moved, with device memory at a quarter of the data", headings,
                COUNT_OF(headings));
    for (const struct job *job = jobs; job != jobs + count; job++) {
        double mib[COLUMNS];
        job_measure(job, 1U << BY_HAND | 1U << ON_WEFT | 1U << ON_STARPU, mib);
        row_print(job->label,
                  (double[]){mib[BY_HAND], mib[ON_WEFT], mib[ON_STARPU], mib[ON_STARPU] / mib[ON_WEFT]}, 4);
    }
}

#define TIMED(kernel_us, us_per_mib) \
    "GPU_LAYER_KERNEL_US=" #kernel_us " GPU_LAYER_TRANSFER_US_PER_MIB=" #us_per_mib

static bool device_is_present(const char *section)
{
    bool present = weft_device_count() > 0;
    weft_shutdown();
    if (!present && section) printf("\n%s: left out, since there is no OpenCL device\n", section);
    return present;
}

void device_measure(const struct row *row, struct duel duels[2])
{
    double ms[COLUMNS], ns = 1e6 / (double)row->tasks;
    if (!device_is_present(NULL)) return;
    job_measure(&(struct job){.words = row->words, .quick_words = "chain 10"},
                1U << BY_HAND | 1U << ON_WEFT | 1U << ON_STARPU, ms);
    duels_fill(duels, ms[ON_WEFT] * ns, ms[ON_STARPU] * ns, ms[BY_HAND] * ns);
}

void device_section(void)
{
    static const struct job jobs[] = {
        {"10,000 launches", "chain 10000", "chain 100", NULL, 0},
        {"the same, recorded", "recorded-chain 10 1000", "recorded-chain 10 10", NULL, 0},
        {"stream", "stream 32 2048 4", "stream 4 64 1", NULL, 0},
        {"matrix product", "matmul 4 128", "matmul 2 16", NULL, 0},
        {"stencil", "stencil 8 256 2048 40", "stencil 3 4 16 3", NULL, 0},
    };
    if (device_is_present("device"))
        times_print("device: ms on the first GPU, or on the first OpenCL device if there is none", jobs,
                    COUNT_OF(jobs));
}

/* Each way, a block's transfer takes as long as a kernel. */
void overlap_section(void)
{
    static const struct job jobs[] = {
        {"stream, 64 x 2 ms", "stream 64 1024 1", "stream 4 64 1", TIMED(2000, 2000), 0},
        {"matrix product", "matmul 6 64", "matmul 2 16", TIMED(500, 32000), 0},
        {"stencil", "stencil 8 128 512 25", "stencil 3 4 16 3", TIMED(500, 2000), 0},
    };
    if (device_is_present("overlap")) times_print("overlap: ms on a simulated GPU", jobs, COUNT_OF(jobs));
}

void eviction_section(void)
{
    static const struct job jobs[] = {
        {"matrix product", "matmul 16 64", "matmul 2 16", "", 3},
        {"cholesky", "cholesky 32 64", "cholesky 3 16", "", 2},
    };
    if (device_is_present("eviction")) bytes_print(jobs, COUNT_OF(jobs));
}
