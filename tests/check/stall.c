/* The stall report, read through a pipe so that no test depends on how long it takes to come. */
#include "planted.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/deferred.h>

static double x[100], y[10];
static latch begun, submitted, entered, released, posted;
static FILE *log_end;

KERNEL(stuck)
{
    latch_raise(&entered);
    latch_await(&released, 1);
}

KERNEL(idle)
{
}

/* Its child's start is the last progress, so a report that is made by the time comes after everything. */
KERNEL(parent)
{
    latch_raise(&begun);
    latch_await(&submitted, 1);
    weft_task(&stuck, weft_inout(x, 50));
}

static void receive_start(weft_deferred *task, const char *failure)
{
    (void)task;
    (void)failure;
    latch_raise(&posted);
}

static void receive_describe(const weft_deferred *task, char *text, size_t size)
{
    (void)task;
    snprintf(text, size, "from afar");
}

static weft_deferred message = {.start = receive_start, .describe = receive_describe};

static weft_kernel receive = {.name = "receive"};

static void runtime_begin(const char *variable, const char *value)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && (log_end = fdopen(ends[0], "r")));
    setenv(variable, value, 1);
    assert_ok(weft_init(&(weft_config){.workers = 2}));
}

static void stall_begin(const char *variable, const char *value)
{
    runtime_begin(variable, value);
    assert_ok(weft_submit_deferred(&receive, &message, (weft_item[]){weft_out(y, 10)}, 1));
    weft_task(&parent, weft_inout(x, 50));
    latch_await(&begun, 1);
    latch_await(&posted, 1);
    PLANTED(&idle, weft_value(1), weft_in(x + 40, 60));
    weft_task(&idle, weft_in(y, 1));
    for (int i = 0; i < 20; i++) weft_task(&idle, weft_out(x + 99, 1));
    latch_raise(&submitted);
    latch_await(&entered, 1);
}

static void stall_end(void)
{
    latch_raise(&released);
    weft_complete(&message, NULL);
    assert_ok(weft_shutdown());
}

/* Skips those from before all was submitted. */
static void expect_report(void)
{
    char report[1 << 16] = "", line[4096], blocked[1024];
    while (!(strstr(report, "stuck") && strstr(report, "and 6 more")) && fgets(line, sizeof line, log_end)) {
        size_t length = strstr(line, "stall report") ? 0 : strlen(report);
        snprintf(report + length, sizeof report - length, "%s", line);
    }
    assert_contains(report, "0 of 25 tasks have finished, and none has started or finished for");
    assert_contains(report, "running:\n    task 25 \"stuck\" (");
    assert_contains(report, "a child of task 2, on worker 1 for");
    assert_contains(report, "deferred tasks:\n    task 1 \"receive\" from afar for");
    assert_contains(report, "to write 80 bytes at");
    assert_contains(report, "children unfinished:\n    task 2 \"parent\"");
    snprintf(blocked, sizeof blocked, "%s:%d) waits for task 2 \"parent\"", planted_file, planted_line);
    assert_contains(report, blocked);
    snprintf(blocked, sizeof blocked, "which writes 80 bytes at %p of its argument 1", (void *)(x + 40));
    assert_contains(report, blocked);
    assert_contains(report, "waits for task 1 \"receive\" from afar, which writes 8 bytes");
    assert_contains(report, "which reads 8 bytes");
}

START_TEST(on_a_signal)
{
    signal(SIGUSR2, SIG_IGN);
    stall_begin("WEFT_STALL_SIGNAL", "sigusr2");
    kill(getpid(), SIGUSR2);
    expect_report();
    stall_end();
    ck_assert(signal(SIGUSR2, SIG_DFL) == SIG_IGN);
}

/* A report comes in one write. */
static const char *report_ask(void)
{
    static char report[1 << 14];
    kill(getpid(), SIGQUIT);
    ssize_t length = read(fileno(log_end), report, sizeof report - 1);
    ck_assert_int_gt(length, 0);
    report[length] = '\0';
    return report;
}

START_TEST(tokens_processors_and_reads_are_told_apart)
{
    static weft_kernel anonymous = {.cpu = idle_cpu};
    runtime_begin("WEFT_STALL_SIGNAL", "QUIT");
    assert_contains(report_ask(), "0 of 0 tasks have finished\n");
    assert_ok(weft_submit_deferred(&receive, &message, (weft_item[]){weft_in(y, 10), weft_in(y, 0)}, 2));
    weft_task(&stuck, weft_commute(x, 2));
    latch_await(&entered, 1);
    latch_await(&posted, 1);
    weft_submit(&anonymous, (weft_item[]){weft_commute(x + 1, 2)}, 1);
    weft_submit(&idle, (weft_item[]){weft_commute(x + 2, 1), weft_in(y, 1)}, 2);
    const char *report = report_ask();
    assert_contains(report, "to read 80 bytes at");
    assert_contains(report, "task 3 \"(unnamed)\" waits for task 2 \"stuck\"");
    assert_contains(report, "task 4 \"idle\" is ready, and waits for a processor");
    stall_end();
}

START_TEST(a_later_handler_of_the_program_stays)
{
    stall_begin("WEFT_STALL_SIGNAL", "USR1");
    signal(SIGUSR1, SIG_IGN);
    stall_end();
    ck_assert(signal(SIGUSR1, SIG_DFL) == SIG_IGN);
}

START_TEST(after_a_time)
{
    stall_begin("WEFT_STALL", "100 ms");
    expect_report();
    stall_end();
}

START_TEST(no_signal_is_taken_unasked)
{
    stall_begin("WEFT_STALL", "2min");
    ck_assert(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGUSR2, SIG_DFL) == SIG_DFL);
    stall_end();
}

SUITE("stall", on_a_signal, tokens_processors_and_reads_are_told_apart, a_later_handler_of_the_program_stays,
      after_a_time, no_signal_is_taken_unasked)
