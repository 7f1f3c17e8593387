#include "driver/trial.h"

#include <err.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/options.h"
#include "support.h"

void trial_set(struct trial *trial, double seconds, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trial->words, sizeof trial->words, format, arguments);
    va_end(arguments);
    trial->seconds = options.quick ? 0 : seconds;
    trial->reference[0] = '\0';
}

static bool checksums_match(const char *output, const char *reference)
{
    const char *got = strstr(output, "checksum "), *wanted = strstr(reference, "checksum ");
    return got && wanted && strncmp(got, wanted, strcspn(wanted, ",")) == 0;
}

static double trial_run(struct trial *trial, int runtime, const struct settings *settings)
{
    /* A program that only OpenMP can run checks its own result. */
    bool has_own_runner = trial->runner && RUNTIME_BIT(runtime) & (RUNTIME_BIT(WEFT) | AS_WRITTEN);
    bool needs_sequential = runtime == WEFT || !has_own_runner;
    if (runtime != SEQUENTIAL && needs_sequential && !trial->reference[0])
        trial_run(trial, SEQUENTIAL, settings);
    struct command command = runtime_command(runtime, settings, trial->seconds, trial->words);
    if (trial->variables) command_set_all(&command, trial->variables);
    if (has_own_runner) {
        free(command.arguments[0]);
        command.arguments[0] = sibling_path(trial->runner);
    }
    if (trial->crowd) {
        free(command.arguments[1]);
        command.arguments[1] = text_format("%d", trial->crowd * options.threads);
    }
    double ns = command_run(&command);
    if (!trial->reference[0]) snprintf(trial->reference, sizeof trial->reference, "%s", command.output);
    if (!(command.is_peer && isnan(ns)) && !checksums_match(command.output, trial->reference)) {
        command_print(&command);
        errx(1, "wrong result from %s: the sequential run gave %s", runtime_name(runtime), trial->reference);
    }
    command_free(&command);
    return trial->whole && !isnan(ns) ? 1e9 * command.seconds : ns;
}

/* A choice that wins meets the best so far once more, since one run may have been disturbed. */
static void runtime_tune(struct trial *trial, int runtime)
{
    struct settings *best = &trial->settings[runtime];
    double best_ns = trial_run(trial, runtime, best);
    for (int knob = 0; knob < MOST_KNOBS; knob++) {
        int first = best->choice[knob];
        for (int choice = 0; choice < MOST_CHOICES && runtime_has_choice(runtime, knob, choice); choice++) {
            if (choice == first) continue;
            struct settings tried = *best;
            tried.choice[knob] = choice;
            double ns = trial_run(trial, runtime, &tried);
            if (!(ns < best_ns)) continue;
            ns = fmin(ns, trial_run(trial, runtime, &tried));
            best_ns = fmin(best_ns, trial_run(trial, runtime, best));
            if (ns >= best_ns) continue;
            *best = tried;
            best_ns = ns;
        }
    }
}

void trial_tune(struct trial *trial, unsigned runtimes)
{
    if (options.quick) return;
    RUNTIME_EACH (runtime, runtimes) {
        if (runtime_has_choice(runtime, 0, 0)) runtime_tune(trial, runtime);
    }
}

void trial_measure(struct trial *trial, unsigned runtimes, int repetitions, double ns[RUNTIME_COUNT])
{
    double samples[RUNTIME_COUNT][repetitions];
    for (int i = 0; i < repetitions; i++) {
        RUNTIME_EACH (runtime, runtimes) {
            samples[runtime][i] = trial_run(trial, runtime, &trial->settings[runtime]);
        }
    }
    RUNTIME_EACH (runtime, runtimes) {
        ns[runtime] = samples_median(samples[runtime], repetitions);
        /* A disturbed sequential run would flatter all the others. */
        if (runtime == SEQUENTIAL) ns[runtime] = samples[runtime][0];
    }
}

long steps_of(double microseconds)
{
    enum { STEPS = 10000 };
    static double ns[RUNTIME_COUNT];
    if (ns[SEQUENTIAL] == 0) {
        struct trial trial = {0};
        trial_set(&trial, 0.03, "graph chains 200 %d", STEPS);
        trial_measure(&trial, RUNTIME_BIT(SEQUENTIAL), 5, ns);
    }
    return lround(1e3 * microseconds * STEPS / ns[SEQUENTIAL]);
}
