/* The runtimes under comparison, and the settings that each may run with. */
#ifndef BENCH_RUNTIME_H
#define BENCH_RUNTIME_H

#include <stdbool.h>

#include "driver/command.h"

/* The peers are those from LIBGOMP on. OTHER is any runner that the user names. Where WEFT records its
 * graph, SUBMITTING is Weft without. WEFT_OMP, GOMP, LLVM and LLVM_BEST all run LIBGOMP's binary. */
enum {
    SEQUENTIAL,
    WEFT,
    SUBMITTING,
    STATIC,
    WEFT_OMP,
    OTHER,
    LIBGOMP,
    LIBOMP,
    LIBOMP_NEW,
    STARPU,
    TBB,
    TASKFLOW,
    TBB_BUILT,
    TASKFLOW_BUILT,
    GOMP,
    LLVM,
    LLVM_BEST,
    RUNTIME_COUNT
};

#define RUNTIME_BIT(runtime) (1U << (runtime))
/* These are only for comparison with recorded graphs. */
#define RECORDED_RIVALS \
    (RUNTIME_BIT(SUBMITTING) | RUNTIME_BIT(STATIC) | RUNTIME_BIT(TBB_BUILT) | RUNTIME_BIT(TASKFLOW_BUILT))
/* These are only for the section openmp. Those that run a program as written have no knobs. */
#define AS_WRITTEN (RUNTIME_BIT(WEFT_OMP) | RUNTIME_BIT(GOMP) | RUNTIME_BIT(LLVM))
#define OPENMP_RIVALS (AS_WRITTEN | RUNTIME_BIT(LLVM_BEST))
#define FLOW_RUNTIMES (~(RUNTIME_BIT(TBB) | RECORDED_RIVALS | OPENMP_RIVALS))

#define RUNTIME_EACH(runtime, set)                                 \
    for (int(runtime) = 0; (runtime) < RUNTIME_COUNT; (runtime)++) \
        if ((set) >> (runtime)&1)

enum { MOST_KNOBS = 4, MOST_CHOICES = 5 };

/* The choice made for each of a runtime's knobs. All zeros is the usual best. */
struct settings {
    int choice[MOST_KNOBS];
};

/* Returns the set of runtimes that can run. Either argument may be NULL. */
unsigned runtimes_prepare(const char *libomp_folder, const char *other_runner);

const char *runtime_name(int runtime);
int runtime_find(const char *name);
bool runtime_has_choice(int runtime, int knob, int choice);

struct command runtime_command(int runtime, const struct settings *settings, double seconds,
                               const char *words);

#endif
