#include "driver/process.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { STATUS_NOT_RUN = 127, STATUS_SIGNALLED = 128 };

static void error_print(GError *error)
{
    fprintf(stderr, "weftcc: error: %s\n", error->message);
    g_error_free(error);
}

int process_run(const list *words, const char **output, const char **errors)
{
    list *terminated = list_copy(words);
    list_add(terminated, NULL);
    char *out = NULL, *err = NULL;
    int status;
    GError *error = NULL;
    /* Open descriptors stay, since make's job server is one. */
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    bool ran = g_spawn_sync(NULL, (char **)terminated->pdata, NULL, flags, NULL, NULL, output ? &out : NULL,
                            errors ? &err : NULL, &status, &error);
    if (output) *output = out ? pool_keep(out, g_free) : "";
    if (errors) *errors = err ? pool_keep(err, g_free) : "";
    if (ran) return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
    error_print(error);
    return STATUS_NOT_RUN;
}

static void path_remove(void *path)
{
    remove(path);
    g_free(path);
}

const char *temporary_write(const char *name, const char *content)
{
    GError *error = NULL;
    char *folder = g_dir_make_tmp("weftcc-XXXXXX", &error);
    if (folder) {
        pool_keep(folder, path_remove);
        const char *path = pool_keep(g_build_filename(folder, name, NULL), path_remove);
        if (g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR, &error))
            return path;
    }
    error_print(error);
    return NULL;
}
