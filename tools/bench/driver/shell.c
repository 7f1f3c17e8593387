/* The rows on commands, timed from outside. */
#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "bench_config.h"
#include "driver/command.h"
#include "driver/options.h"
#include "driver/rows.h"
#include "driver/trial.h"
#include "support.h"

/* In ns. */
static double line_time(const char *line, const char *output)
{
    char *steps = text_format("STEPS=%ld", steps_of(TASK_MICROSECONDS));
    struct command command = {.arguments = {text_format("/bin/sh"), text_format("-c"),
                                            text_format("{ %s; } >%s && echo 0", line, output)}};
    command_set_all(&command, options.quick ? "TASKS=800" : "TASKS=40000");
    command_set_all(&command, "WEFT_CACHE=commands-cache OPENBLAS_NUM_THREADS=1");
    command_set(&command, "SOURCE=" SOURCE_FOLDER);
    command_set(&command, steps);
    command_run(&command);
    command_free(&command);
    free(steps);
    return 1e9 * command.seconds;
}

/* The baseline goes first, and may make the command's input. */
void shell_measure(const struct row *row, struct duel duels[2])
{
    double ours[MOST_REPETITIONS], theirs[MOST_REPETITIONS];
    for (int i = 0; i < options.repetitions; i++) {
        theirs[i] = line_time(row->baseline.line, "/dev/null");
        ours[i] = line_time(row->words, "output.txt");
    }
    char *check = text_format("grep -e '%s' output.txt", row->expected);
    line_time(check, "/dev/null");
    free(check);
    duels[0] = (struct duel){samples_median(ours, options.repetitions),
                             samples_median(theirs, options.repetitions), row->baseline.name};
}
