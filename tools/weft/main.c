#include "commands.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"info", "cores, memory spaces, devices, schedulers and settings", info_command},
    {"report", "why a traced run was slow, as text or as a page", report_command},
    {"export", "a trace for Perfetto, Paje, Graphviz or a spreadsheet", export_command},
    {"overhead", "parallel overhead and predictions, from a few run times", overhead_command},
#ifdef HAVE_GLIB
    {"models", "the costs that programs have learned", models_command},
    {"replay", "a trace's run on another machine, or under another policy", replay_command},
#endif
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_usage(FILE *out)
{
    fputs("usage: weft COMMAND | --help | --version\n\n", out);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(name, commands[i].name) == 0) return commands[i].run(argc - 1, argv + 1);
    if (strcmp(name, "--version") == 0) return puts("weft " WEFT_VERSION) < 0;
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_usage(stdout);
        return 0;
    }
    if (argc > 1) fprintf(stderr, "weft: there is no command \"%s\"\n", name);
    print_usage(stderr);
    return EXIT_USAGE;
}
