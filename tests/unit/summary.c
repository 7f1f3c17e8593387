/* A summary never excludes a byte that it was given, and is exact until its ranges run out. */
#include "runtime/memory/summary.h"
#include "support.h"

#include <pthread.h>
#include <stdlib.h>

enum { SPAN = 1 << 16 };

static struct summary summary;

static bool excludes(uintptr_t start, uintptr_t end)
{
    struct shape shape = shape_interval(start, end);
    return summary_excludes(&summary, &shape);
}

static void add(uintptr_t start, uintptr_t end)
{
    struct shape shape = shape_interval(start, end);
    summary_add(&summary, &shape);
}

START_TEST(it_covers_what_it_was_given)
{
    static bool given[SPAN + 1024];
    unsigned seed = (unsigned)_i;
    bool overflows = _i % 2;
    for (int i = 0; i < (overflows ? 3 * SUMMARY_RANGES : SUMMARY_RANGES / 2); i++) {
        uintptr_t start = rand_r(&seed) % SPAN, end = start + 1 + rand_r(&seed) % (i % 256 ? 3 : 1000);
        add(start, end);
        while (start < end) given[start++] = true;
    }
    int missed = 0, extra = 0;
    for (uintptr_t at = 0; at < SPAN; at++) {
        bool meets = given[at] || given[at + 1];
        missed += meets && excludes(at, at + 2);
        extra += !meets && !excludes(at, at + 2);
    }
    ck_assert_int_eq(missed, 0);
    ck_assert_int_eq(extra > 0, overflows);
}
END_TEST

static atomic_bool done;

/* The range at SPAN stays covered, while it moves about in the list. */
static void *keep_changing(void *unused)
{
    for (int round = 0; round < 5000; round++) {
        for (uintptr_t at = 200; at > 0; at -= 2) add(at, at + 1);
        summary_reset(&summary, (struct shape[]){shape_interval(SPAN, SPAN + 1), shape_interval(0, 1)}, 2);
    }
    atomic_store(&done, true);
    return unused;
}

START_TEST(a_reader_is_never_misled_by_a_change)
{
    add(SPAN, SPAN + 1);
    pthread_t writer;
    ck_assert_int_eq(pthread_create(&writer, NULL, keep_changing, NULL), 0);
    int misled = 0;
    while (!atomic_load(&done)) misled += excludes(SPAN, SPAN + 1);
    pthread_join(writer, NULL);
    ck_assert_int_eq(misled, 0);
    ck_assert(excludes(1, SPAN));
    summary.version++; /* as if a writer had stopped half way */
    ck_assert(!excludes(1, SPAN));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("summary");
    TCase *tcase = suite_add_case(suite, "summary");
    tcase_add_loop_test(tcase, it_covers_what_it_was_given, 0, 4);
    tcase_add_test(tcase, a_reader_is_never_misled_by_a_change);
    return suite;
}
