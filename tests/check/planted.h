/* Programs with one mistake each, which must be reported with its kernel, its line and its argument. */
#ifndef TEST_CHECK_PLANTED_H
#define TEST_CHECK_PLANTED_H

#include "support.h"
#include <stdio.h>

__attribute__((unused)) static const char *planted_kernel, *planted_file;
__attribute__((unused)) static int planted_line;

/* weft_task, for the submission that is to be blamed. */
#define PLANTED(kernel, ...)                                                            \
    (planted_kernel = (kernel)->name, planted_file = __FILE__, planted_line = __LINE__, \
     weft_task(kernel, __VA_ARGS__))

#define assert_reported(wait, finding)                                                                 \
    do {                                                                                               \
        assert_fails(wait, WEFT_ECHECK, finding);                                                      \
        char site[512];                                                                                \
        snprintf(site, sizeof site, "kernel \"%s\" submitted at %s:%d ", planted_kernel, planted_file, \
                 planted_line);                                                                        \
        assert_contains(weft_error(), site);                                                           \
    } while (0)

/* Defines a CPU kernel. The body follows, and has `arg`. */
#define KERNEL(kernel)                                                  \
    static void kernel##_cpu(void *const *arg);                         \
    static weft_kernel kernel = {.name = #kernel, .cpu = kernel##_cpu}; \
    static void kernel##_cpu(__attribute__((unused)) void *const *arg)

static inline Suite *suite_of(const char *name, const TTest *const *tests)
{
    Suite *suite = suite_create(name);
    TCase *all = suite_add_case(suite, name);
    for (; *tests; tests++) tcase_add_test(all, *tests);
    return suite;
}

#define SUITE(name, ...)                                                  \
    Suite *test_suite(void)                                               \
    {                                                                     \
        return suite_of(name, (const TTest *const[]){__VA_ARGS__, NULL}); \
    }

#endif
