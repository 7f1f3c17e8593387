/* The mixed section: how near each scheduler comes to the lower bound, with kernels that sleep. */
#include <err.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/options.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "mixed/cases.h"
#include "support.h"

enum column { WEFT_LEARNED, DMDA, DMDAS, LWS, WEFT_FIRST, DMDA_FIRST, DMDAS_FIRST, COLUMNS };

static const struct {
    const char *heading, *variables;
    int runtime;
    bool first; /* it starts with no stored costs */
    bool once;  /* it is slow, and far from the best */
} columns[COLUMNS] = {
    [WEFT_LEARNED] = {"weft", "", .runtime = WEFT},
    [DMDA] = {"dmda", "STARPU_SCHED=dmda", .runtime = STARPU},
    [DMDAS] = {"dmdas", "STARPU_SCHED=dmdas", .runtime = STARPU},
    [LWS] = {"lws", "STARPU_SCHED=lws", .runtime = STARPU, .once = true},
    [WEFT_FIRST] = {"weft 1st", "", .runtime = WEFT, .first = true},
    [DMDA_FIRST] = {"dmda 1st", "STARPU_SCHED=dmda", .runtime = STARPU, .first = true, .once = true},
    [DMDAS_FIRST] = {"dmdas 1st", "STARPU_SCHED=dmdas", .runtime = STARPU, .first = true, .once = true},
};

struct tally {
    int runs, disturbed; /* the latter's kernels were more than 2% off their time */
};

static char *folder_make(void)
{
    char *folder = sibling_path("costs-XXXXXX");
    if (!mkdtemp(folder)) err(1, "%s", folder);
    return folder;
}

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void folder_remove(char *folder)
{
    if (nftw(folder, entry_remove, 8, FTW_DEPTH | FTW_PHYS) != 0) err(1, "cannot remove %s", folder);
    free(folder);
}

static double stretch_read(const struct command *command, const char *before)
{
    const char *at = strstr(command->output, before);
    if (!at) errx(1, "cannot read the result \"%s\"", command->output);
    return strtod(at + strlen(before), NULL);
}

/* The runner checks the order of its tasks itself. */
static double case_run(const char *name, int runtime, const char *variables, const char *costs,
                       struct tally *tally)
{
    char *runner = text_format("mixed/weft-bench-mixed-%s", runtime_name(runtime));
    char *home = text_format("%s=%s", runtime == WEFT ? "WEFT_CACHE" : "STARPU_HOME", costs);
    struct command command = {.arguments = {sibling_path(runner), text_format("%s", name)}};
    if (options.quick) {
        command.arguments[2] = text_format("--tiles=4");
        command.arguments[3] = text_format("--scale=0.01");
    }
    command_set(&command, home);
    command_set_all(&command, variables);
    command.is_peer = runtime == STARPU;
    if (runtime == STARPU) command_set(&command, "STARPU_SILENT=1");

    double ratio = command_run(&command);
    tally->runs++;
    tally->disturbed += fabs(stretch_read(&command, "kernels took ") - 1) > 0.02 ||
                        fabs(stretch_read(&command, "CPUs and ") - 1) > 0.02;
    command_free(&command);
    free(runner);
    free(home);
    return ratio;
}

static int column_repetitions(enum column column)
{
    if (!(options.runtimes & RUNTIME_BIT(columns[column].runtime))) return 0;
    if (!columns[column].once) return options.repetitions;
    return options.quick ? 0 : 1;
}

/* The columns take turns, so that a disturbance falls on them alike. One that is left out gets NAN. */
static void case_measure(const char *name, double ratios[COLUMNS], struct tally *tally)
{
    char *learned = folder_make();
    struct tally untimed = {0};
    if (column_repetitions(WEFT_LEARNED)) case_run(name, WEFT, "", learned, &untimed);
    if (column_repetitions(DMDA))
        case_run(name, STARPU, "STARPU_SCHED=dmda STARPU_CALIBRATE=1", learned, &untimed);

    double samples[COLUMNS][MOST_REPETITIONS];
    for (int i = 0; i < options.repetitions; i++) {
        for (int column = 0; column < COLUMNS; column++) {
            if (i >= column_repetitions(column)) continue;
            char *empty = columns[column].first ? folder_make() : NULL;
            samples[column][i] = case_run(name, columns[column].runtime, columns[column].variables,
                                          empty ? empty : learned, tally);
            if (empty) folder_remove(empty);
        }
    }
    for (int column = 0; column < COLUMNS; column++) {
        int count = column_repetitions(column);
        ratios[column] = count ? samples_median(samples[column], count) : NAN;
    }
    folder_remove(learned);
}

/* An excess of a few percent needs the third decimal. */
static void ratio_print(double ratio)
{
    char text[32] = "-";
    if (!isnan(ratio)) snprintf(text, sizeof text, "%.3f", ratio);
    row_add_text(text);
}

static void case_print(const char *name, const double ratios[COLUMNS])
{
    double best_peer = NAN;
    row_begin(name);
    for (int column = 0; column < COLUMNS; column++) {
        ratio_print(ratios[column]);
        if (columns[column].runtime == STARPU) best_peer = fmin(best_peer, ratios[column]);
    }
    ratio_print((ratios[WEFT_LEARNED] - 1) / (best_peer - 1));
    row_end();
}

void mixed_section(void)
{
    if (access("/etc/OpenCL/vendors/pocl.icd", R_OK) != 0) {
        puts("\nmixed: left out, since PoCL is not installed");
        return;
    }
    const char *headings[COLUMNS + 2] = {"case", [COLUMNS + 1] = "excess"};
    for (int column = 0; column < COLUMNS; column++) headings[column + 1] = columns[column].heading;
    table_begin("mixed: makespan over the lower bound, on 4 CPU workers and 2 simulated devices.\n"
                "\"1st\" starts with no stored costs. \"excess\" is Weft's over that of StarPU's best.",
                headings, COUNT_OF(headings));
    struct tally tally = {0};
    for (int i = 0; i < CASE_COUNT; i++) {
        if (!(options.cases >> i & 1)) continue;
        double ratios[COLUMNS];
        case_measure(mixed_cases[i].name, ratios, &tally);
        case_print(mixed_cases[i].name, ratios);
    }
    printf("\nIn %d of %d runs the kernels were more than 2%% off their time.\n", tally.disturbed,
           tally.runs);
}
