#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *folder, *printed;

static const char *shell_run(bool succeeds, const char *format, va_list arguments)
{
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    g_autofree char *joined = g_strconcat("exec 2>&1; ", command, NULL);
    int status;
    g_clear_pointer(&printed, g_free);
    ck_assert(g_spawn_sync(NULL, (char *[]){"sh", "-c", joined, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                           &printed, NULL, &status, NULL));
    ck_assert_msg((status == 0) == succeeds, "%s ended with %d: %.2000s", command, status, printed);
    return printed;
}

const char *command_run(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = shell_run(true, format, arguments);
    va_end(arguments);
    return text;
}

const char *command_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = shell_run(false, format, arguments);
    va_end(arguments);
    return text;
}

static void folder_enter(void)
{
    folder = g_dir_make_tmp("weft-simulations-XXXXXX", NULL);
    ck_assert(folder && chdir(folder) == 0);
}

static void folder_remove(void)
{
    g_autofree char *quoted = g_shell_quote(folder);
    command_run("rm -r %s", quoted);
}

TCase *case_add(Suite *suite, const char *name)
{
    TCase *added = tcase_create(name);
    tcase_add_checked_fixture(added, folder_enter, folder_remove);
    tcase_set_timeout(added, 200);
    suite_add_tcase(suite, added);
    return added;
}

volume *volume_read(const char *path)
{
    static const char count[] = "POINT_DATA ", table[] = "LOOKUP_TABLE default\n";
    g_autofree char *text = NULL;
    size_t length;
    ck_assert(g_file_get_contents(path, &text, &length, NULL));
    volume *self = g_malloc0(sizeof *self + length);
    self->cells = strtoul(strstr(text, count) + strlen(count), NULL, 10);
    double *value = self->values;
    for (const char *at = text; (at = strstr(at, table)); self->fields++) {
        at += strlen(table);
        ck_assert_uint_lt(at - text + self->cells * sizeof *value, length);
        for (size_t i = 0; i < self->cells; i++, at += sizeof *value) {
            guint64 bits;
            memcpy(&bits, at, sizeof bits);
            memcpy(value++, &(guint64){GUINT64_FROM_BE(bits)}, sizeof bits);
        }
    }
    ck_assert(self->cells && self->fields);
    return self;
}

double volume_sum(const volume *self, size_t field)
{
    long double sum = 0;
    for (size_t i = 0; i < self->cells; i++) sum += self->values[field * self->cells + i];
    return (double)sum;
}

void volumes_compare(const char *path, const char *other_path, double tolerance)
{
    volume *a = volume_read(path), *b = volume_read(other_path);
    ck_assert(a->cells == b->cells && a->fields == b->fields);
    for (size_t field = 0; field < a->fields; field++) {
        double largest = 0, difference = 0;
        for (size_t i = field * a->cells; i < (field + 1) * a->cells; i++) {
            largest = fmax(largest, fabs(a->values[i]));
            difference = isnan(b->values[i]) ? INFINITY : fmax(difference, fabs(a->values[i] - b->values[i]));
        }
        ck_assert_msg(difference <= tolerance * largest, "field %zu differs by %g", field,
                      difference / largest);
    }
    g_free(a);
    g_free(b);
}
