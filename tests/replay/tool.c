#include "tool.h"

#include <glib/gstdio.h>
#include <stdlib.h>

static char *folder;
char *out, *errors;

void folder_enter(void)
{
    folder = g_dir_make_tmp("weft-replay-XXXXXX", NULL);
    ck_assert_int_eq(g_chdir(folder), 0);
}

void folder_remove(void)
{
    g_autoptr(GDir) files = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) g_unlink(name);
    ck_assert_int_eq(g_rmdir(folder), 0);
}

void tool_run(const char *arguments, int expected)
{
    g_autofree char *tool = g_shell_quote(getenv("TOOL")), *line = g_strconcat(tool, " ", arguments, NULL);
    int status;
    g_free(out);
    g_free(errors);
    ck_assert(g_spawn_command_line_sync(line, &out, &errors, &status, NULL));
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) == expected, "%s: status %d: %s", line, status,
                  errors);
}

void replay_on(const char *description)
{
    ck_assert(g_file_set_contents("m", description, -1, NULL));
    tool_run("replay t --machine m", 0);
}

double figure(const char *label, enum column column)
{
    g_autofree char *start = g_strconcat("\n", label, " ", NULL);
    assert_contains(out, start);
    char *at = strstr(out, start) + strlen(start);
    for (unsigned i = 0; i < column; i++) at += strspn(at, " ") + strcspn(at + strspn(at, " "), " ");
    return strtod(at, NULL);
}
