/* weft overhead: parallel overhead from a few run times. */
#include "../commands.h"

#include <err.h>
#include <math.h>
#include <string.h>

#include "../console.h"
#include "launch.h"
#include "options.h"
#include "output.h"
#include "traces.h"

static struct runs runs_gather(const struct options *options)
{
    if (!options->run) {
        if (options->operands[1] || file_is_trace(options->operands[0]))
            return traces_read(options->operands);
        return table_read(options->operands[0], &options->table);
    }
    /* Measurements can take hours, so earlier ones are never overwritten. */
    struct launch launch = {options->operands, options->workers, options->repeats,
                            options->save ? fopen(options->save, "wxe") : NULL};
    if (options->save && !launch.table) err(1, "cannot write \"%s\"", options->save);
    struct runs runs = launch_measure(&launch);
    if (launch.table && !output_close(launch.table, options->save)) exit(1);
    return runs;
}

static void predictions_choose(GArray *counts, const struct estimate *estimate)
{
    for (int factor = 2; factor <= 4; factor *= 2) {
        double n = factor * estimate_last(estimate)->n;
        if (n <= MODEL_MAX_COUNT && isfinite(model_time(&estimate->fit.best, n)))
            g_array_append_val(counts, n);
    }
}

int overhead_command(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    /* This also keeps a slip from putting the picture in the table's place. */
    if (options.plot && strcasecmp(strrchr(options.plot, '.') ?: "", ".svg") != 0)
        errx(EXIT_USAGE, "the plot is an SVG file, so its name must end in .svg, and \"%s\" does not",
             options.plot);
    struct runs runs = runs_gather(&options);
    struct estimate estimate =
        estimate_make(&runs, (struct knowledge){measure_convert(runs.measure, options.t1), options.f});
    if (options.predict->len == 0) predictions_choose(options.predict, &estimate);

    (options.json ? json_write : text_write)(stdout, &estimate, options.predict);
    bool written = output_close(stdout, NULL);
    if (options.plot) {
        FILE *file = output_open(options.plot);
        chart_write(file, &estimate, options.predict);
        written &= output_close(file, options.plot);
    }
    estimate_free(&estimate);
    runs_free(&runs);
    options_free(&options);
    return !written;
}
