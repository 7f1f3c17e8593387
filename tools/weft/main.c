#include "commands.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

/* A build that lacks what a command needs has no function for it. */
static const struct {
    const char *name, *summary, *needs;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"info", "cores, memory spaces, devices, schedulers and settings", NULL, info_command},
    {"run", "an unchanged OpenMP program on Weft, and why it is slow", NULL, run_command},
    {"report", "why a traced run was slow, as text or as a page", "GLib, Jansson and libcsv",
     HAVE_REPORT ? report_command : NULL},
    {"export", "a trace for Perfetto, Paje, Graphviz or a spreadsheet", "GLib, Jansson and libcsv",
     HAVE_REPORT ? export_command : NULL},
    {"overhead", "parallel overhead and predictions, from a few run times", "GLib, Jansson, libcsv and GSL",
     HAVE_OVERHEAD ? overhead_command : NULL},
    {"models", "the costs that programs have learned", "GLib", HAVE_GLIB ? models_command : NULL},
    {"replay", "a trace's run on another machine, or under another policy", "GLib",
     HAVE_GLIB ? replay_command : NULL},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_usage(FILE *out)
{
    fputs("Usage: weft COMMAND [ARGUMENT...]\n\n"
          "Runs, explains and predicts Weft and OpenMP programs. Each command has its own --help.\n\n"
          "Commands:\n",
          out);
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (commands[i].run) fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nOptions:\n"
          "  --version     Print the version\n"
          "  -h, --help    Print this help\n\n"
          "Examples:\n"
          "  weft info\n"
          "  weft run --report report.html ./solver\n"
          "  WEFT_TRACE=run.trace ./solver && weft report run.trace\n",
          out);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (int i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(name, commands[i].name) != 0) continue;
        if (!commands[i].run)
            errx(1, "this build has no %s command, which needs %s", name, commands[i].needs);
        return commands[i].run(argc - 1, argv + 1);
    }
    if (strcmp(name, "--version") == 0) return puts("weft " WEFT_VERSION) < 0;
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_usage(stdout);
        return 0;
    }
    if (argc > 1) fprintf(stderr, "weft: there is no command \"%s\"\n", name);
    print_usage(stderr);
    return EXIT_USAGE;
}
