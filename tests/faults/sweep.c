/* Fails each allocation, thread creation and file operation of a program in turn: first that one alone, and
 * then all from that one on. Settings come from the environment.
 *
 * usage: sweep cpu|devices|arrays|graphs STRIDE FIRST
 * It tries every STRIDE-th operation, or every FAULTS_STRIDE-th. */
#include "inject.h"
#include "stages.h"

#include <err.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

/* Some operations happen only once in a process, and all come early. */
enum { HANG_SECONDS = 120, FIRST_USE_TRIALS = 40, MOST_THREADS = 6 };

static int (*stages_run)(void);
static char folder[] = "/tmp/weft-faults-XXXXXX";
static long right, errors;

void require(bool holds, const char *what)
{
    if (holds) return;
    inject_disarm();
    errx(EXIT_FAILURE, "not true: %s (%s failed; last error: %s)", what,
         inject_victim() ? inject_victim() : "nothing", weft_error());
}

void require_clear(int status)
{
    static const char *const causes[] = {
        "out of memory",       "out of host memory", "Cannot allocate memory", "Resource temporarily",
        "Too many open files", "Input/output error", "held the only copy",     "a thread could not start"};
    bool named = false;
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        named |= strstr(weft_error(), causes[i]) != NULL;
    require(status == WEFT_OK || (inject_victim() && named), "an error names its cause");
}

int recording_run(size_t times)
{
    weft_graph *graph = weft_graph_end();
    if (!graph) return WEFT_ENOMEM;
    weft_graph_run(graph, times);
    weft_graph_free(graph);
    return 0;
}

/* Returns whether the program got as far as that operation. */
static bool trial_run(long number, bool lasting)
{
    fprintf(stderr, "operation %ld%s\n", number, lasting ? " and all after it" : "");
    alarm(HANG_SECONDS);
    inject_arm(number, lasting);
    int status = stages_run();
    require_clear(status);
    if (inject_victim()) {
        inject_disarm();
        require_clear(weft_wait());
        /* A device that cannot give its data back is lost until the next start. */
        if (lasting && stages_run == stages_run_on_devices) require_clear(weft_shutdown());
        require(stages_run() == WEFT_OK, "the runtime works afterwards");
    }
    require_clear(weft_shutdown());
    inject_disarm();
    weft_shutdown(); /* in case that one could not even wait */
    if (inject_victim()) ++*(status ? &errors : &right);
    return inject_victim() != NULL;
}

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)status, (void)type, (void)where;
    return remove(path);
}

static void folder_remove(void)
{
    nftw(folder, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
}

int main(int argc, char **argv)
{
    if (argc != 4) errx(2, "usage: sweep cpu|devices|arrays|graphs STRIDE FIRST");
    stages_run = strcmp(argv[1], "cpu") == 0      ? stages_run_on_cpu
                 : strcmp(argv[1], "arrays") == 0 ? stages_run_on_arrays
                 : strcmp(argv[1], "graphs") == 0 ? stages_run_on_graphs
                                                  : stages_run_on_devices;
    const char *chosen = getenv("FAULTS_STRIDE");
    long stride = strtol(chosen ? chosen : argv[2], NULL, 10), first = chosen ? 0 : strtol(argv[3], NULL, 10);
    if (!mkdtemp(folder) || chdir(folder) != 0 || atexit(folder_remove) != 0) err(EXIT_FAILURE, "%s", folder);

    for (long number = 0; number < FIRST_USE_TRIALS; number += stride) trial_run(number, false);
    /* The recorder keeps a stream for each thread that has ever recorded at the same time, and a checkpoint's
     * threads are not waited for. */
    bool may_linger = getenv("WEFT_TRACE") || stages_run == stages_run_on_arrays;
    struct holdings usual = inject_holdings();
    long usual_blocks = usual.blocks + (may_linger ? MOST_THREADS : 0);
    for (int lasting = 0; lasting < 2; lasting++) {
        for (long number = first; trial_run(number, lasting); number += stride) {
            struct holdings now = inject_holdings();
            require(now.blocks <= usual_blocks, "no memory is leaked");
            require(now.files == 0 && now.threads == 0, "no file or thread is left");
        }
    }
    require(errors > 0, "some failure was reported");
    printf("%ld faults: %ld gave the right answer, and %ld a clear error.\n", right + errors, right, errors);
    return EXIT_SUCCESS;
}
