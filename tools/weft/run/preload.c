#include "tools/weft/run/run.h"

#include <err.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In an installation that may have been moved, in the build folder, or where it was installed. */
static void library_find(char *path)
{
    char command[PATH_MAX], candidate[2 * PATH_MAX];
    const char *home = realpath("/proc/self/exe", command) ? dirname(command) : "";
    const char *const folders[][2] = {{home, LIBRARY_FROM_COMMAND}, {home, "../.."}, {"", LIBRARY_INSTALLED}};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        snprintf(candidate, sizeof candidate, "%s/%s/" LIBRARY_NAME, folders[i][0], folders[i][1]);
        if (realpath(candidate, path)) return;
    }
    errx(EXIT_OWN_FAILURE, "cannot find " LIBRARY_NAME " in \"%s/%s\" or in \"%s\"", home,
         LIBRARY_FROM_COMMAND, LIBRARY_INSTALLED);
}

static bool list_has(const char *list, const char *item)
{
    for (const char *at = list; (at = strstr(at, item)); at++)
        if ((at == list || at[-1] == ':') && strchr(":", at[strlen(item)])) return true;
    return false;
}

enum end { FRONT, BACK };

static void variable_add(const char *variable, enum end end, const char *item)
{
    const char *list = getenv(variable) ?: "";
    char *longer;
    if (list_has(list, item)) return;
    if (asprintf(&longer, "%s%s%s", end == FRONT ? item : list, *list ? ":" : "",
                 end == FRONT ? list : item) < 0 ||
        setenv(variable, longer, true) != 0)
        err(EXIT_OWN_FAILURE, "cannot set %s", variable);
    free(longer);
}

void preload_arrange(void)
{
    char path[PATH_MAX];
    library_find(path);
    /* The loader cuts LD_PRELOAD at blanks and colons, and LD_LIBRARY_PATH at colons and semicolons. */
    bool has_blank = strchr(path, ' ');
    if (strpbrk(path, has_blank ? ":;" : ":"))
        errx(EXIT_OWN_FAILURE, "the loader cannot preload \"%s\"; move Weft to a path with no %s", path,
             strchr(path, ':') ? "colon" : "semicolon");
    variable_add("LD_PRELOAD", FRONT, has_blank ? strrchr(path, '/') + 1 : path);
    if (has_blank) variable_add("LD_LIBRARY_PATH", BACK, dirname(path));
    /* AddressSanitizer refuses to come second, though this library defines nothing that it intercepts. */
    variable_add("ASAN_OPTIONS", FRONT, "verify_asan_link_order=0");
}
