#include "driver/runtime.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench_config.h"
#include "support.h"

// clang-format off
#define WAIT_PERIODS {"BENCH_WAIT_EVERY=64", "BENCH_WAIT_EVERY=16", "BENCH_WAIT_EVERY=256", ""}
#define BUILT_SIZES {"BENCH_BUILD=2048", "BENCH_BUILD=1", "BENCH_BUILD=256", "BENCH_BUILD=16384", "BENCH_BUILD=1e9"}
#define OPENMP_KNOBS WAIT_PERIODS, {"OMP_WAIT_POLICY=active", ""}
#define LIBOMP_KNOBS OPENMP_KNOBS, {"", "KMP_ENABLE_TASK_THROTTLING=0"}, {"", "KMP_TASK_STEALING_CONSTRAINT=0"}
// clang-format on
#define STARPU_WINDOW(least, most) \
    "STARPU_LIMIT_MIN_SUBMITTED_TASKS=" #least " STARPU_LIMIT_MAX_SUBMITTED_TASKS=" #most

/* Under OMP_PROC_BIND, libgomp would bind the first thread as it loads, and leave libomp that one core. */
#define ON_LLVM "weft-bench-libgomp", HAVE_LIBGOMP &&HAVE_LIBOMP, "KMP_AFFINITY=compact BENCH_SERVER=libomp"

static const struct {
    const char *name, *runner;
    bool built;
    const char *fixed;
    const char *knobs[MOST_KNOBS][MOST_CHOICES];
} runtimes[RUNTIME_COUNT] = {
    [SEQUENTIAL] = {"sequential", "weft-bench-sequential", .built = true},
    [WEFT] = {"weft", "weft-bench-weft", .built = true},
    [SUBMITTING] = {"submitting", "weft-bench-weft", .built = true, .fixed = "BENCH_BUILD=0"},
    [STATIC] = {"static", "weft-bench-static", HAVE_STATIC, .knobs = {{"BENCH_BY_DEPTH=1", ""}}},
    [WEFT_OMP] = {"weft-omp", "weft-bench-libgomp", HAVE_LIBGOMP,
                  .fixed = "OMP_PROC_BIND=true LD_PRELOAD=../../libweft-omp.so BENCH_SERVER=libweft-omp"},
    [OTHER] = {.name = "other"},
    [LIBGOMP] = {"libgomp", "weft-bench-libgomp", HAVE_LIBGOMP, "OMP_PROC_BIND=true", {OPENMP_KNOBS}},
    [LIBOMP] = {"libomp", "weft-bench-libomp", HAVE_LIBOMP, "OMP_PROC_BIND=true", {LIBOMP_KNOBS}},
    [LIBOMP_NEW] = {"libomp-new", "weft-bench-libomp", false, "OMP_PROC_BIND=true", {LIBOMP_KNOBS}},
    [STARPU] = {"starpu",
                "weft-bench-starpu",
                HAVE_STARPU,
                "STARPU_SILENT=1 STARPU_WORKERS_GETBIND=1",
                {{"", "BENCH_SUBMITTER_CORE=1"},
                 {STARPU_WINDOW(1024, 2048), STARPU_WINDOW(128, 256), STARPU_WINDOW(8192, 16384), ""},
                 {"STARPU_SCHED=lws", "STARPU_SCHED=ws", "STARPU_SCHED=eager", "STARPU_SCHED=prio"}}},
    [TBB] = {"tbb", "weft-bench-tbb", .built = HAVE_TBB},
    [TASKFLOW] = {"taskflow", "weft-bench-taskflow", HAVE_TASKFLOW, .knobs = {WAIT_PERIODS}},
    [TBB_BUILT] = {"tbb-built", "weft-bench-tbb", HAVE_TBB, .knobs = {BUILT_SIZES}},
    [TASKFLOW_BUILT] = {"tf-built", "weft-bench-taskflow", HAVE_TASKFLOW, .knobs = {BUILT_SIZES}},
    [GOMP] = {"gomp", "weft-bench-libgomp", HAVE_LIBGOMP, .fixed = "OMP_PROC_BIND=true BENCH_SERVER=libgomp"},
    [LLVM] = {"llvm", ON_LLVM, {{NULL}}},
    [LLVM_BEST] = {"llvm-best", ON_LLVM, {LIBOMP_KNOBS}},
};

/* Worked out at the start: where each runner is, and one variable that holds a path. */
static char *paths[RUNTIME_COUNT], *path_variables[RUNTIME_COUNT];

/* Each peer gets the settings above and no others, and Weft gets none of them. */
static void peer_variables_clear(void)
{
    static const char *const prefixes[] = {"OMP_", "GOMP_", "KMP_", "STARPU_", "BENCH_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        for (size_t at = 0; environ[at];) {
            const char *equals = strchr(environ[at], '=');
            if (!equals || strncmp(environ[at], prefixes[i], strlen(prefixes[i])) != 0) {
                at++;
                continue;
            }
            char *name = text_format("%.*s", (int)(equals - environ[at]), environ[at]);
            unsetenv(name);
            free(name);
        }
    }
}

/* Preloaded, because builds of libomp differ in their sonames. The loader would skip a bad path. */
static char *libomp_preload(const char *folder)
{
    static const char *const names[] = {"libomp.so", "lib/libomp.so"};
    if (!HAVE_LIBOMP) errx(2, "--libomp needs a build that found Clang and its libomp");
    if (strpbrk(folder, " :")) errx(2, "--libomp cannot take a path with a blank or a colon");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *variable = text_format("LD_PRELOAD=%s/%s", folder, names[i]);
        if (access(strchr(variable, '=') + 1, R_OK) == 0) return variable;
        free(variable);
    }
    errx(2, "there is no libomp.so in \"%s\" or its lib folder", folder);
}

unsigned runtimes_prepare(const char *libomp_folder, const char *other_runner)
{
    unsigned present = 0;
    peer_variables_clear();
    for (int i = 0; i < RUNTIME_COUNT; i++) {
        if (runtimes[i].runner) paths[i] = sibling_path(runtimes[i].runner);
        if (runtimes[i].built) present |= RUNTIME_BIT(i);
    }
    char *folder = sibling_path("");
    path_variables[STARPU] = text_format("STARPU_HOME=%s", folder);
    free(folder);
    if (libomp_folder) {
        path_variables[LIBOMP_NEW] = libomp_preload(libomp_folder);
        present |= RUNTIME_BIT(LIBOMP_NEW);
    }
    path_variables[LLVM] = path_variables[LLVM_BEST] =
        libomp_folder ? path_variables[LIBOMP_NEW] : "LD_PRELOAD=libomp.so.5";
    if (other_runner) {
        paths[OTHER] = text_format("%s", other_runner);
        present |= RUNTIME_BIT(OTHER);
    }
    return present;
}

const char *runtime_name(int runtime)
{
    return runtimes[runtime].name;
}

int runtime_find(const char *name)
{
    int runtime = 0;
    while (strcmp(name, runtimes[runtime].name) != 0)
        if (++runtime == RUNTIME_COUNT) errx(2, "there is no runtime \"%s\"; --help lists them", name);
    return runtime;
}

bool runtime_has_choice(int runtime, int knob, int choice)
{
    return runtimes[runtime].knobs[knob][choice] != NULL;
}

/* OpenBLAS may fall back on slow kernels for a CPU that is newer than itself. The user's choice stands. */
static const char *blas_kernels(void)
{
#ifdef __x86_64__
    if (getenv("OPENBLAS_CORETYPE")) return "";
    if (__builtin_cpu_supports("avx512vl")) return "OPENBLAS_CORETYPE=SkylakeX";
    if (__builtin_cpu_supports("avx2")) return "OPENBLAS_CORETYPE=Haswell";
#endif
    return "";
}

struct command runtime_command(int runtime, const struct settings *settings, double seconds,
                               const char *words)
{
    struct command command = command_new(paths[runtime], seconds, words);
    command.is_peer = runtime >= LIBGOMP;
    command_set(&command, "OPENBLAS_NUM_THREADS=1");
    command_set_all(&command, blas_kernels());
    if (path_variables[runtime]) command_set(&command, path_variables[runtime]);
    if (runtimes[runtime].fixed) command_set_all(&command, runtimes[runtime].fixed);
    for (int knob = 0; knob < MOST_KNOBS && runtime_has_choice(runtime, knob, 0); knob++)
        command_set_all(&command, runtimes[runtime].knobs[knob][settings->choice[knob]]);
    return command;
}
