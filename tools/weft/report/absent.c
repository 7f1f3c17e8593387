/* What stands for two commands in a build that lacks their libraries. */
#include "tools/weft/commands.h"

#include <err.h>

int report_command(int argc, char **argv)
{
    (void)argc;
    errx(1, "this build has no %s command, which needs GLib, Jansson and libcsv", argv[0]);
}

int export_command(int argc, char **argv)
{
    return report_command(argc, argv);
}
