/* The section solvers: Weft, submitting and recorded, against OpenMP's parallel loops.
 * Every run's checksum must equal the sequential one's. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench_config.h"
#include "driver/options.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "support.h"

/* The target is the least that OpenMP's time over the recorded one should be. */
static const struct {
    const char *name, *size, *quick_size;
    double target;
} solvers[] = {
    {"cg", "32x32x32", "9x7x11", 1},        {"lattice", "200x100", "13x19", 1},
    {"fdtd", "40x20x20", "9x5x11", 1},      {"skeletons", "40x20x20", "9x5x11", 1},
    {"jacobi", "4000x4000", "21x37", 1.25},
};

/* Neighbours of one runtime that have no heading of their own share a column, which shows the fastest. */
static const struct contender {
    int runtime;
    const char *program, *way, *heading;
} contenders[] = {
    {SEQUENTIAL, "sequential", "loops", "sequential"},
    {WEFT, "weft", "submitted", "submitted"},
    {WEFT, "weft", "recorded", "recorded"},
    {LIBGOMP, "libgomp", "loops", "libgomp"},
    {LIBGOMP, "libgomp", "region", NULL},
    {LIBOMP, "libomp", "loops", "libomp"},
    {LIBOMP, "libomp", "region", NULL},
    {LIBOMP_NEW, "libomp", "loops", "libomp-new"},
    {LIBOMP_NEW, "libomp", "region", NULL},
};

enum { CONTENDERS = COUNT_OF(contenders), RECORDED = 2 };

static bool takes_part(int contender)
{
    return options.runtimes & RUNTIME_BIT(contenders[contender].runtime);
}

/* `checksum` is empty until the sequential program has run. Returns µs a step. */
static double contender_run(const struct contender *contender, const char *problem, char checksum[32])
{
    char *words = text_format("%s %s", contender->way, problem),
         *program = text_format("solvers/weft-bench-solvers-%s", contender->program);
    struct command command =
        runtime_command(contender->runtime, &(struct settings){0}, options.quick ? 0 : 0.2, words);
    free(command.arguments[0]);
    command.arguments[0] = sibling_path(program);
    double us = command_run(&command);
    const char *sum = strstr(command.output, "checksum ");
    if (sum && !checksum[0]) snprintf(checksum, 32, "%s", sum);
    if (!isnan(us) && (!sum || strcmp(sum, checksum) != 0)) {
        command_print(&command);
        errx(1, "wrong result: the sequential run gave %s", checksum);
    }
    command_free(&command);
    free(program);
    free(words);
    return us;
}

/* They take turns, so that a disturbance falls on them alike. One that is left out gets NAN. */
static void problem_measure(const char *problem, double us[CONTENDERS])
{
    double samples[CONTENDERS][MOST_REPETITIONS];
    char checksum[32] = "";
    for (int i = 0; i < options.repetitions; i++)
        for (int c = 0; c < CONTENDERS; c++)
            samples[c][i] = takes_part(c) ? contender_run(&contenders[c], problem, checksum) : NAN;
    for (int c = 0; c < CONTENDERS; c++) us[c] = samples_median(samples[c], options.repetitions);
}

/* The size may end in a number of blocks. */
static void solver_print(size_t solver, const char *size)
{
    char *problem = text_format("%s:%s", solvers[solver].name, size);
    double us[CONTENDERS], peer = NAN;
    problem_measure(problem, us);
    row_begin(problem);
    for (int c = 0; c < CONTENDERS; c++) {
        bool shares = c + 1 < CONTENDERS && !contenders[c + 1].heading;
        if (takes_part(c) && contenders[c].heading) row_add_number(shares ? fmin(us[c], us[c + 1]) : us[c]);
        if (contenders[c].runtime >= LIBGOMP) peer = fmin(peer, us[c]);
    }
    double ratio = peer / us[RECORDED];
    isnan(ratio) ? row_add_text("-") : row_add_number(ratio);
    row_add_number(solvers[solver].target);
    row_end();
    free(problem);
}

static size_t solver_find(const char *choice)
{
    size_t length = strcspn(choice, ":");
    for (size_t i = 0; i < COUNT_OF(solvers); i++)
        if (strlen(solvers[i].name) == length && strncmp(choice, solvers[i].name, length) == 0) return i;
    errx(2, "there is no solver \"%.*s\"; --help lists them", (int)length, choice);
}

void solvers_choose(const char *choice)
{
    if (options.solver_count == MOST_PATTERNS)
        errx(2, "--solver may be given at most %d times", MOST_PATTERNS);
    if (strchr(choice, ' ')) errx(2, "--solver takes no blanks");
    solver_find(choice);
    options.solvers[options.solver_count++] = choice;
}

void solvers_list(void)
{
    for (size_t i = 0; i < COUNT_OF(solvers); i++) printf(" %s:%s", solvers[i].name, solvers[i].size);
}

void solvers_section(void)
{
    if (!HAVE_WEFTCC) {
        puts("\nThis build leaves out the solvers: they need weftcc.");
        return;
    }
    const char *headings[CONTENDERS + 3] = {"solver and its size"};
    int count = 1;
    for (int c = 0; c < CONTENDERS; c++)
        if (takes_part(c) && contenders[c].heading) headings[count++] = contenders[c].heading;
    headings[count++] = "ratio";
    headings[count++] = "target";
    table_begin("solvers: microseconds a step; the ratio is the best OpenMP's over the recorded", headings,
                count);
    for (size_t i = 0; i < (options.solver_count ? (size_t)options.solver_count : COUNT_OF(solvers)); i++) {
        size_t solver = options.solver_count ? solver_find(options.solvers[i]) : i;
        const char *colon = options.solver_count ? strchr(options.solvers[i], ':') : NULL;
        solver_print(solver, colon           ? colon + 1
                             : options.quick ? solvers[solver].quick_size
                                             : solvers[solver].size);
    }
}
