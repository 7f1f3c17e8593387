/* Runs `weft overhead` as a user would, in a folder that lasts for one test. */
#ifndef TEST_OVERHEAD_HARNESS_H
#define TEST_OVERHEAD_HARNESS_H

#include <glib.h>
#include <jansson.h>
#include <math.h>

#include "support.h"

/* Valid until the next run. */
struct outcome {
    int status;
    char *out, *err;
    json_t *json; /* NULL unless the output is JSON */
};

TCase *harness_add_case(Suite *suite, const char *name);

/* A negative length means up to the NUL. */
void file_put(const char *name, const char *bytes, gssize length);

/* A shell would split the arguments the same way. */
const struct outcome *overhead_run(const char *arguments);

/* On t.csv with this content, and with --json; it must succeed. */
const struct outcome *overhead_of(const char *table, const char *arguments);

/* The value at a path such as "runs.2.time" in the last run's JSON, which must be there. */
json_t *value_at(const char *path);
double number_at(const char *path);

#define assert_near(value, expected, relative) \
    ck_assert_double_eq_tol(value, expected, (relative)*fabs((double)(expected)))

#endif
