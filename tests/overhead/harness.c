#include "harness.h"

#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

static struct outcome last;
static char *folder;

static void folder_enter(void)
{
    folder = g_dir_make_tmp("weft-overhead-XXXXXX", NULL);
    ck_assert(folder && chdir(folder) == 0);
}

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void folder_leave(void)
{
    ck_assert(chdir("/") == 0 && nftw(folder, entry_remove, 4, FTW_DEPTH | FTW_PHYS) == 0);
    g_free(folder);
}

TCase *harness_add_case(Suite *suite, const char *name)
{
    TCase *tcase = suite_add_case(suite, name);
    tcase_add_checked_fixture(tcase, folder_enter, folder_leave);
    return tcase;
}

void file_put(const char *name, const char *bytes, gssize length)
{
    unlink(name); /* replacing a file would wait for the disk */
    ck_assert(g_file_set_contents(name, bytes, length, NULL));
}

const struct outcome *overhead_run(const char *arguments)
{
    g_free(last.out);
    g_free(last.err);
    json_decref(last.json);
    g_autofree char *tool = g_shell_quote(getenv("TOOL")),
                    *line = g_strdup_printf("%s overhead %s", tool, arguments);
    ck_assert(g_spawn_command_line_sync(line, &last.out, &last.err, &last.status, NULL));
    ck_assert_msg(WIFEXITED(last.status) && !strstr(last.err, "Sanitizer") &&
                      !strstr(last.err, "runtime error") && !strstr(last.err, "CRITICAL"),
                  "it crashed: %.3000s", last.err);
    last.status = WEXITSTATUS(last.status);
    last.json = json_loads(last.out, 0, NULL);
    return &last;
}

const struct outcome *overhead_of(const char *table, const char *arguments)
{
    file_put("t.csv", table, -1);
    g_autofree char *all = g_strconcat("t.csv --json ", arguments, NULL);
    overhead_run(all);
    ck_assert_msg(last.status == 0 && last.json, "%.1000s\ngave: %.2000s", table, last.err);
    return &last;
}

json_t *value_at(const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    json_t *value = last.json;
    for (char **step = steps; *step; step++)
        value = json_is_array(value) ? json_array_get(value, strtoul(*step, NULL, 10))
                                     : json_object_get(value, *step);
    ck_assert_msg(value, "no %s in %.3000s", path, last.out);
    return value;
}

double number_at(const char *path)
{
    ck_assert_msg(json_is_number(value_at(path)), "%s is not a number in %.3000s", path, last.out);
    return json_number_value(value_at(path));
}
