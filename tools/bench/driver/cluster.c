/* The sections on clusters: two ranks of this machine, each bound to a core. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench_config.h"
#include "driver/options.h"
#include "driver/rows.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "support.h"

/* Left to itself, StarPU puts every rank's worker on the machine's first core. Its worker and its MPI thread
 * then either yield to each other, or are one thread. */
#define STARPU_ALWAYS "STARPU_SILENT=1 STARPU_WORKERS_NOBIND=1 STARPU_MPI_NOBIND=1 "
static const char *const starpu_settings[] = {
    STARPU_ALWAYS "BENCH_YIELD=1 OMPI_MCA_mpi_yield_when_idle=1",
    STARPU_ALWAYS "STARPU_MPI_DRIVER_CALL_FREQUENCY=1 STARPU_MPI_DRIVER_TASK_FREQUENCY=1",
    STARPU_ALWAYS "STARPU_MPI_DRIVER_CALL_FREQUENCY=1 STARPU_MPI_DRIVER_TASK_FREQUENCY=16",
};

enum contender { BLOCKING, WEFT_MPI, STARPU_MPI, CONTENDERS = STARPU_MPI + COUNT_OF(starpu_settings) };
enum {
    WITH_BLOCKING = 1 << BLOCKING,
    WITH_WEFT = 1 << WEFT_MPI,
    WITH_STARPU = (1 << CONTENDERS) - (1 << STARPU_MPI)
};

static double contender_run(int contender, const char *words)
{
    char *runner = text_format("cluster/weft-bench-cluster-%s", contender == BLOCKING   ? "mpi"
                                                                : contender == WEFT_MPI ? "weft"
                                                                                        : "starpu");
    char *cache = sibling_path("cluster"), *home = text_format("STARPU_HOME=%s", cache),
         *rest = text_format("%s", words), *list = rest;
    struct command command = {
        .arguments = {text_format("%s", MPIEXEC), text_format("-n"), text_format("2"), sibling_path(runner)}};
    for (int i = 4; rest; i++) command.arguments[i] = text_format("%s", strsep(&rest, " "));
    command_set_all(&command, MPIEXEC_VARIABLES " WEFT_WORKERS=1");
    command_set(&command, home);
    command.is_peer = contender >= STARPU_MPI;
    if (contender >= STARPU_MPI) command_set_all(&command, starpu_settings[contender - STARPU_MPI]);
    double figure = command_run(&command);
    command_free(&command);
    free(runner);
    free(cache);
    free(home);
    free(list);
    return figure;
}

/* They take turns. StarPU gets the best of its settings, and one that is left out gets NAN. */
static void contenders_measure(unsigned set, const char *words, bool higher_wins, double medians[CONTENDERS])
{
    double samples[CONTENDERS][MOST_REPETITIONS];
    if (!HAVE_STARPU_MPI || !(options.runtimes & RUNTIME_BIT(STARPU))) set &= ~WITH_STARPU;
    if (options.quick) set &= (2U << STARPU_MPI) - 1;
    for (int i = 0; i < options.repetitions; i++)
        for (int contender = 0; contender < CONTENDERS; contender++)
            samples[contender][i] = set >> contender & 1 ? contender_run(contender, words) : NAN;
    for (int contender = 0; contender < CONTENDERS; contender++) {
        medians[contender] =
            set >> contender & 1 ? samples_median(samples[contender], options.repetitions) : NAN;
        if (contender > STARPU_MPI)
            medians[STARPU_MPI] = (higher_wins ? fmax : fmin)(medians[STARPU_MPI], medians[contender]);
    }
}

static void row_print(const char *label, const double *figures, int count)
{
    row_begin(label);
    for (int i = 0; i < count; i++) row_add_number(figures[i]);
    row_end();
}

static bool has_mpi(void)
{
    if (!*MPIEXEC) puts("\nThis build leaves out a section on clusters: it needs MPI, OpenBLAS and LAPACKE.");
    return *MPIEXEC;
}

struct trial {
    const char *label, *words;
};

void messages_measure(const struct row *row, struct duel duels[2])
{
    double us[CONTENDERS];
    if (!*MPIEXEC) return;
    contenders_measure(WITH_BLOCKING | WITH_WEFT | WITH_STARPU, options.quick ? "ping-pong 8 10" : row->words,
                       false, us);
    duels_fill(duels, 1e3 * us[WEFT_MPI], 1e3 * us[STARPU_MPI], 1e3 * us[BLOCKING]);
}

void messages_section(void)
{
    if (!has_mpi()) return;
    static const struct trial trials[] = {{"8 bytes", "ping-pong 8 2000"}, {"64 KiB", "ping-pong 65536 500"}};
    table_begin("Dependent ping-pong, us one way; the ratio is of the costs above bare MPI",
                (const char *[]){"message", "bare MPI", "weft", "starpu", "ratio"}, 5);
    for (size_t i = 0; i < (options.quick ? 1 : COUNT_OF(trials)); i++) {
        double us[CONTENDERS];
        contenders_measure(WITH_BLOCKING | WITH_WEFT | WITH_STARPU,
                           options.quick ? "ping-pong 8 10" : trials[i].words, false, us);
        double ratio = (us[STARPU_MPI] - us[BLOCKING]) / (us[WEFT_MPI] - us[BLOCKING]);
        row_print(trials[i].label, (double[]){us[BLOCKING], us[WEFT_MPI], us[STARPU_MPI], ratio}, 4);
    }
}

void cluster_section(void)
{
    if (!has_mpi()) return;
    static const struct trial trials[] = {{"64, 32", "cholesky 64 32"}, {"16, 256", "cholesky 16 256"}};
    table_begin("Distributed Cholesky, GFLOP/s", (const char *[]){"tiles, size", "weft", "starpu", "ratio"},
                4);
    for (size_t i = 0; i < (options.quick ? 1 : COUNT_OF(trials)); i++) {
        double rates[CONTENDERS];
        contenders_measure(WITH_WEFT | WITH_STARPU, options.quick ? "cholesky 5 8" : trials[i].words, true,
                           rates);
        row_print(trials[i].label,
                  (double[]){rates[WEFT_MPI], rates[STARPU_MPI], rates[WEFT_MPI] / rates[STARPU_MPI]}, 3);
    }
}

void halo_section(void)
{
    if (!has_mpi()) return;
    static const struct trial trials[] = {{"512 x 512, 16", "halo 512 512 16 200"},
                                          {"1024 x 1024, 32", "halo 1024 1024 32 50"},
                                          {"2048 x 2048, 64", "halo 2048 2048 64 20"}};
    table_begin("Halo exchange with a delay equal to a step's interior work, % of it hidden",
                (const char *[]){"cells a rank, strips", "blocking MPI", "weft"}, 3);
    for (size_t i = 0; i < (options.quick ? 1 : COUNT_OF(trials)); i++) {
        double hidden[CONTENDERS];
        contenders_measure(WITH_BLOCKING | WITH_WEFT, options.quick ? "halo 40 24 4 3" : trials[i].words,
                           true, hidden);
        row_print(trials[i].label, hidden, 2);
    }
}
