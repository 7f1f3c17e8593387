#include "options.h"

#include <err.h>
#include <math.h>
#include <string.h>

#include "../commands.h"
#include "../console.h"
#include "table/number.h"

enum { DEFAULT_REPEATS = 3 };

static const struct help help = {
    .operands = "TABLE | TRACE... | --run -- COMMAND...",
    .summary = "Estimates how much of each run is parallel overhead, and predicts other core counts.\n"
               "TABLE has a column of core counts and one of run times or throughput; - is standard input.\n"
               "Traces, from WEFT_TRACE at different WEFT_WORKERS, also give the measured overhead.",
    .examples = "printf 'cores,seconds\\n1,100\\n2,52\\n4,28\\n8,16\\n16,10.5\\n' > times.csv\n"
                "weft overhead times.csv --predict 64 --plot times.svg\n"
                "weft overhead 1.trace 2.trace 4.trace 8.trace\n"
                "weft overhead --run --workers 1,2,4,8 -- ./solver input.dat",
};

/* Frees the lists. */
static GArray *counts_parse(const char *option, char **lists)
{
    GArray *counts = g_array_new(false, false, sizeof(double));
    for (char **list = lists; list && *list; list++) {
        g_auto(GStrv) words = g_strsplit(**list ? *list : " ", ",", -1);
        for (char **word = words; *word; word++) {
            guint64 whole;
            /* "1,024" is one number to its writer. */
            if (*g_strstrip(*word) == '0' ||
                !g_ascii_string_to_unsigned(*word, 10, 1, MODEL_MAX_COUNT, &whole, NULL))
                errx(EXIT_USAGE, "%s takes counts from 1 to a billion, such as 16 or 16,32, not \"%s\"",
                     option, *list);
            double n = (double)whole;
            g_array_append_val(counts, n);
        }
    }
    g_strfreev(lists);
    return counts;
}

static double fraction_parse(const char *text)
{
    struct number number;
    if (!text) return NAN;
    if ((number_read(text, '.', &number) || number_read(text, ',', &number)) && !number.seconds) {
        bool percent = strcmp(number.suffix, "%") == 0;
        double f = percent ? number.value / 100 : number.value;
        if ((percent || !*number.suffix) && f >= 0 && f <= 1) return f;
    }
    errx(EXIT_USAGE, "--serial takes a fraction from 0 to 1, such as 0.02 or 2%%, not \"%s\"", text);
}

static double t1_parse(const char *text)
{
    struct number number;
    if (!text) return NAN;
    if (!strchr(text, ',') && number_read(text, '.', &number) && !*number.suffix && number.value >= 1e-30 &&
        number.value <= 1e30)
        return number.value;
    errx(EXIT_USAGE, "--t1 takes a positive time, such as 12.5, 250ms or 1:02:03, not \"%s\"", text);
}

static void options_check(const struct options *options)
{
    const struct table_options *table = &options->table;
    if (!*options->operands)
        errx(EXIT_USAGE, "overhead needs %s; see weft overhead --help",
             options->run ? "a command after --run --" : "a table, or traces");
    if (table->time && table->throughput) errx(EXIT_USAGE, "give --time or --throughput, not both");
    if (table->decimal && strcmp(table->decimal, ".") != 0 && strcmp(table->decimal, ",") != 0)
        errx(EXIT_USAGE, "--decimal takes . or , and not \"%s\"", table->decimal);
    if (options->repeats < 1) errx(EXIT_USAGE, "--repeat takes a number from 1, not %d", options->repeats);
    if (!options->run && (options->workers->len || options->save || options->repeats != DEFAULT_REPEATS))
        errx(EXIT_USAGE, "--workers, --repeat and --save go with --run");
    if (options->run && (table->count || table->time || table->throughput || table->measured))
        errx(EXIT_USAGE, "--run reads no table, so it has no columns to name");
}

struct options options_parse(int argc, char **argv)
{
    struct options o = {.repeats = DEFAULT_REPEATS};
    char **predict = NULL, **workers = NULL;
    g_autofree char *serial = NULL, *t1 = NULL;
    const GOptionEntry entries[] = {
        {"predict", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &predict, "Predict the time at these counts",
         "N[,N...]"},
        {"serial", 'f', 0, G_OPTION_ARG_STRING, &serial, "The serial fraction, if you know it", "F"},
        {"t1", 0, 0, G_OPTION_ARG_STRING, &t1, "The time (or throughput) on one core", "TIME"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &o.json, "Print JSON", NULL},
        {"plot", 'o', 0, G_OPTION_ARG_FILENAME, &o.plot, "Draw the runs, the model and the overhead",
         "FILE.svg"},
        {"count", 0, 0, G_OPTION_ARG_STRING, &o.table.count,
         "The column of core counts: a name, or a number from 1", "COLUMN"},
        {"time", 0, 0, G_OPTION_ARG_STRING, &o.table.time, "The column of run times", "COLUMN"},
        {"throughput", 0, 0, G_OPTION_ARG_STRING, &o.table.throughput, "The column of throughput or speed-up",
         "COLUMN"},
        {"measured", 0, 0, G_OPTION_ARG_STRING, &o.table.measured,
         "A column of measured overhead, to show beside the estimate", "COLUMN"},
        {"decimal", 0, 0, G_OPTION_ARG_STRING, &o.table.decimal, "The table's decimal mark: . or ,", "MARK"},
        {"run", 0, 0, G_OPTION_ARG_NONE, &o.run,
         "Time COMMAND, with WEFT_WORKERS and each {n} set to the count", NULL},
        {"workers", 0, 0, G_OPTION_ARG_STRING_ARRAY, &workers,
         "The counts to run at (default: 1, 2, 4... up to the cores)", "N[,N...]"},
        {"repeat", 0, 0, G_OPTION_ARG_INT, &o.repeats, "Runs at each count (default: 3)", "TIMES"},
        {"save", 0, 0, G_OPTION_ARG_FILENAME, &o.save, "Write the runs to a new table", "FILE.csv"},
        {0},
    };
    o.operands = arguments_parse(argc, argv, &help, entries, NULL);
    o.predict = counts_parse("--predict", predict);
    o.workers = counts_parse("--workers", workers);
    o.f = fraction_parse(serial);
    o.t1 = t1_parse(t1);
    options_check(&o);
    return o;
}

void options_free(struct options *options)
{
    struct table_options *table = &options->table;
    char *texts[] = {table->count,   table->time,   table->throughput, table->measured,
                     table->decimal, options->plot, options->save};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
    g_strfreev(options->operands);
    g_array_unref(options->predict);
    g_array_unref(options->workers);
}
