/* The section on Weft alone: memory, cost as the task count grows, and idleness. */
#include <stdio.h>
#include <stdlib.h>

#include "driver/options.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "driver/trial.h"
#include "support.h"

enum { MANY = 10000000 };

/* The median of a case of weft-bench-scale. Runs of a second or more are long enough to need no repeats. */
static double case_measure(const char *name, long tasks, double microseconds, double seconds)
{
    int repetitions =
        (double)tasks * microseconds >= 1e6 || tasks >= MANY || seconds >= 1 ? 1 : options.repetitions;
    if (options.quick) {
        if (tasks > 1000) tasks = 1000 + tasks / 1000;
        seconds /= 50;
    }
    char *program = sibling_path("weft-bench-scale");
    char *words = text_format("%s %ld %ld", name, tasks, steps_of(microseconds));
    struct command command = command_new(program, seconds, words);
    double samples[MOST_REPETITIONS];
    for (int i = 0; i < repetitions; i++) samples[i] = command_run(&command);
    command_free(&command);
    free(words);
    free(program);
    return samples_median(samples, repetitions);
}

static void growth_print(const char *title, double microseconds)
{
    static const char *const patterns[] = {"chain", "fan-in", "fan-out", "mixed", "tiles-2d", "prefixes"};
    static const char *const headings[] = {"pattern", "10^4 tasks", "10^5", "10^6", "10^7"};
    table_begin(title, headings, COUNT_OF(headings));
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        double ns[COUNT_OF(headings) - 1];
        long tasks = 10000;
        for (size_t size = 0; size < COUNT_OF(ns); size++, tasks *= 10)
            ns[size] = case_measure(patterns[i], tasks, microseconds, 0);
        row_begin(patterns[i]);
        for (size_t size = 0; size < COUNT_OF(ns); size++) row_add_number(ns[size]);
        row_end();
    }
}

static void limits_print(void)
{
    static const struct {
        const char *name;
        long tasks;
        double microseconds, seconds;
        const char *meaning;
    } rows[] = {
        {"blocked", MANY, 0, 2, "MB at the peak, 10^7 tasks behind one that sleeps for 2 s"},
        {"new-regions", MANY, 0, 0, "MB at the peak, 10^7 empty tasks on ever-new regions"},
        {"new-regions", MANY, 1, 0, "MB at the peak, 10^7 tasks of 1 µs on ever-new regions"},
        {"stream", 100000, 1, 0, "ms for 10^5 tasks of 1 µs"},
        {"stream", 100000, 1, 0.5, "ms for the same, behind a task that holds one thread for 500 ms"},
        {"idle", 10000, 5, 1, "% of a core, in the second after a wait"},
    };
    static const char *const headings[] = {"case", "figure", "meaning"};
    table_begin("scale: memory and waiting", headings, COUNT_OF(headings));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double figure = case_measure(rows[i].name, rows[i].tasks, rows[i].microseconds, rows[i].seconds);
        row_begin(rows[i].name);
        row_add_number(figure);
        row_add_text(rows[i].meaning);
        row_end();
    }
}

void scale_section(void)
{
    if (!(options.runtimes & RUNTIME_BIT(WEFT))) return;
    limits_print();
    growth_print("scale: ns per empty task", 0);
    growth_print("scale: ns of overhead per task of 1 µs, summed over the threads that the pattern can use",
                 1);
}
