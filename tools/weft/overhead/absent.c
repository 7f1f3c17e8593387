/* What stands for the command in a build that lacks its libraries. */
#include "../commands.h"

#include <err.h>

int overhead_command(int argc, char **argv)
{
    (void)argc;
    errx(1, "this build has no %s command, which needs GSL, Jansson, GLib and libcsv", argv[0]);
}
