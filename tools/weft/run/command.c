/* weft run: an unchanged OpenMP program on Weft. */
#include "tools/weft/commands.h"
#include "tools/weft/run/run.h"
#include <err.h>
#include <getopt.h>
#include <stdio.h>

static const char help[] =
    "Usage: weft run [--report FILE] PROGRAM [ARGUMENT...]\n\n"
    "Runs a program that GCC built with -fopenmp, unchanged, with its tasks on Weft. PROGRAM may also be\n"
    "a script or a launcher that starts it. Its streams, signals and exit status are its own.\n"
    "OMP_NUM_THREADS and OpenMP's other settings work as before.\n\n"
    "Options:\n"
    "  --report=FILE  Trace the run, and write why it was slow: as a page, or as text if FILE is - or\n"
    "                 ends in .txt. This takes Weft's own programs too\n"
    "  -h, --help     Print this help\n\n"
    "Examples:\n"
    "  weft run ./solver input.dat\n"
    "  OMP_NUM_THREADS=8 weft run --report report.html ./solver";

int run_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"report", required_argument, NULL, 'r'}, {"help", no_argument, NULL, 'h'}, {0}};
    const char *report = NULL;
    /* The options end at the program's name. */
    for (int at = 1, option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1; at = optind) {
        if (option == 'h') return puts(help) < 0;
        if (option == '?') errx(EXIT_USAGE, "run has no option \"%s\"; see weft run --help", argv[at]);
        if (option == ':' || !*optarg) errx(EXIT_USAGE, "--report needs the name of a file");
        report = optarg;
    }
    char **words = argv + optind;
    if (!*words)
        errx(EXIT_USAGE, "run needs a program%s; see weft run --help", report ? " after --report FILE" : "");
    if (report && !HAVE_REPORT)
        errx(EXIT_OWN_FAILURE, "this build has no --report, which needs GLib, Jansson and libcsv");
    preload_arrange();
    program_inspect(*words);
#if HAVE_REPORT
    if (report) return program_run_reported(words, report);
#endif
    program_execute(words);
}
