/* What the Check suites share. Check runs each test in a process of its own, so a test starts with
 * a fresh runtime and may change the environment. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <check.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <weft.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* ---- Suites ---- */

/* Each test program defines this, and the shared main runs it. */
Suite *test_suite(void);

/* Adds a case to the suite, with a time limit that only a hang reaches. */
TCase *suite_add_case(Suite *suite, const char *name);

/* A number from the environment, for a test that can be made longer by hand. */
unsigned long setting_read(const char *name, unsigned long otherwise);

/* Has that call fail in this thread and its offspring, as some containers do. False if that cannot be done.
 */
bool system_call_deny(long number);

/* Returns once all other threads of the process have been asleep at the same moment. */
void threads_await_sleep(void);

/* For a test that forks while the runtime is up. GCC 12's AddressSanitizer does not lock its allocator for
 * a fork, so the child hangs if another thread was inside it, as every starting thread is. */
#ifdef __SANITIZE_ADDRESS__
#define child_fork() (threads_await_sleep(), check_fork())
#else
#define child_fork() check_fork()
#endif

/* Ends a forked child. It never frees its parent's runtime, so a leak checker must not have its pass. */
#ifdef __SANITIZE_ADDRESS__
#define child_exit _exit
#else
#define child_exit exit
#endif

/* ---- Latches ---- */

/* A counter that threads wait on. It starts as zeros, and may live in memory shared across a fork. */
typedef struct latch {
    atomic_int count;
} latch;

void latch_raise(latch *l);
int latch_count(latch *l);
/* Returns once the latch has been raised `count` times. Fails the test if that never happens. */
void latch_await(latch *l, int count);
/* Returns once `parties` threads are inside this call at the same time. */
void latch_meet(latch *l, int parties);

/* ---- Standard error ---- */

void capture_begin(void);
/* What the process wrote to stderr since capture_begin; valid until the next capture_end. */
const char *capture_end(void);

/* ---- Assertions ---- */

void expect_text(const char *text, const char *fragment, const char *file, int line);
void expect_status(int status, int expected, const char *fragment, const char *file, int line);

#define assert_contains(text, fragment) expect_text(text, fragment, __FILE__, __LINE__)
#define assert_ok(call) expect_status(call, WEFT_OK, NULL, __FILE__, __LINE__)
/* The call returns `code`, and weft_error() then holds `fragment`. */
#define assert_fails(call, code, fragment) expect_status(call, code, fragment, __FILE__, __LINE__)

#endif
