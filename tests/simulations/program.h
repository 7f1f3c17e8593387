/* Running the simulations as their users do, and reading what they write. The variables GAS, CALCIUM and
 * MPIEXEC name the programs, and each test has a folder of its own. */
#ifndef TEST_SIMULATIONS_PROGRAM_H
#define TEST_SIMULATIONS_PROGRAM_H

#include <check.h>
#include <glib.h>
#include <stdbool.h>

/* A case whose tests start in an empty folder. */
TCase *case_add(Suite *suite, const char *name);

/* Runs a shell command that must succeed, or else fail, and returns all it printed, until the next call. */
const char *command_run(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *command_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define assert_says(text, fragment) \
    ck_assert_msg(strstr(text, fragment), "\"%s\" is not in: %.2000s", fragment, text)

/* The fields of a VTK file, one after another. */
typedef struct volume {
    size_t cells, fields;
    double values[];
} volume;

/* For g_free. */
volume *volume_read(const char *path);
double volume_sum(const volume *self, size_t field);
/* Each field must agree to this share of its largest value. */
void volumes_compare(const char *path, const char *other_path, double tolerance);

#endif
