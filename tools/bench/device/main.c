/* Repeats one case for a while. Prints the median milliseconds, the bytes that the layer saw cross the bus
 * in the last repetition, and a checksum. */
#include <err.h>
#include <math.h>
#include <stdio.h>

#include "device/program.h"
#include "gpu_layer.h"
#include "support.h"

enum { MOST_SAMPLES = 999 };

static uint64_t bytes_moved(void)
{
    gpu_layer_counts counts = gpu_layer_count();
    return counts.uploaded + counts.downloaded;
}

static double repetition_time(const struct program *program, uint64_t *bytes)
{
    program_fill(program);
    runner_attach(program);
    uint64_t before = bytes_moved();
    double start = clock_seconds();
    runner_run(program);
    double seconds = clock_seconds() - start;
    runner_detach(program);
    *bytes = bytes_moved() - before;
    return seconds;
}

int main(int argc, char **argv)
{
    struct program program = program_create(argv + 3, argc - 3);
    double seconds = number_parse(argv[2], "SECONDS", 0, 3600), samples[MOST_SAMPLES];
    runner_start(&program);
    uint64_t bytes;
    /* The first repetition builds the kernels and allocates. */
    if (seconds > 0) repetition_time(&program, &bytes);
    int count = 0;
    do {
        seconds -= samples[count++] = repetition_time(&program, &bytes);
    } while (seconds > 0 && count < MOST_SAMPLES);

    for (size_t i = 0; i < program.floats; i++)
        if (!isfinite(program.data[i])) errx(1, "wrong result: element %zu is %g", i, program.data[i]);
    printf("%.4f ms, bytes %llu, checksum %016llx\n", 1e3 * samples_median(samples, count),
           (unsigned long long)bytes,
           (unsigned long long)bytes_checksum(program.data, program.floats * sizeof(float)));
    runner_stop(&program);
    program_free(&program);
    return 0;
}
