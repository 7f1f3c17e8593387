/* Which file a process writes, and what is left when that or the process fails. */
#include "fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_cpu(void *const *arg)
{
    ++*(long *)arg[0];
}

static void count_to(long count)
{
    static weft_kernel add = {.name = "add", .cpu = add_cpu};
    long total = 0;
    for (long i = 0; i < count; i++) weft_task(&add, weft_inout(&total, 1));
    assert_ok(weft_wait());
    ck_assert_int_eq(total, count);
}

static void expect_complaint(const char *cause)
{
    capture_begin();
    count_to(30000);
    assert_ok(weft_shutdown());
    const char *log = capture_end();
    assert_contains(log, "cannot write the trace to");
    assert_contains(log, cause);
    ck_assert_ptr_eq(strchr(log, '\n'), strrchr(log, '\n'));
}

static const char *const bad_paths[][2] = {{"absent/run.trace", "No such file or directory"},
                                           {".", "Is a directory"},
                                           {"/dev/full", "No space left"}};

START_TEST(a_bad_path_leaves_the_result_right)
{
    setenv("WEFT_TRACE", bad_paths[_i][0], 1);
    expect_complaint(bad_paths[_i][1]);
}
END_TEST

START_TEST(a_file_that_cannot_grow_keeps_its_start)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, 200000});
    expect_complaint("File too large");
    struct trace *trace = fixture_load(TRACE_FILE);
    ck_assert_int_eq(trace->ending, TRACE_CUT);
    ck_assert_uint_gt(trace->task_count, 0);
}
END_TEST

START_TEST(a_pipe_may_lose_its_reader)
{
    ck_assert_int_eq(mkfifo(TRACE_FILE, 0600), 0);
    int reader = open(TRACE_FILE, O_RDONLY | O_NONBLOCK);
    assert_ok(weft_init(NULL));
    close(reader);
    expect_complaint("Broken pipe");
}
END_TEST

START_TEST(a_restart_adds_to_the_file_and_a_new_path_does_not)
{
    ck_assert(g_file_set_contents(TRACE_FILE, "an earlier run's", -1, NULL));
    for (int run = 1; run <= 3; run++) {
        count_to(10);
        ck_assert_uint_eq(fixture_finish()->task_count, 10UL * run);
    }
    assert_ok(weft_init(&(weft_config){.trace = "other"}));
    count_to(7);
    assert_ok(weft_shutdown());
    ck_assert_uint_eq(fixture_load("other")->task_count, 7);
    ck_assert_uint_eq(fixture_load(TRACE_FILE)->task_count, 30);
}
END_TEST

enum { DESCRIPTORS = 1024 };

/* As if the program had closed the trace's descriptor, and then got that number for its own file. */
static int descriptor_take_over(const char *own)
{
    struct stat trace, status;
    ck_assert_int_eq(stat(TRACE_FILE, &trace), 0);
    int number = 0, file = open(own, O_WRONLY | O_CREAT, 0600);
    while (fstat(number, &status) != 0 || status.st_dev != trace.st_dev || status.st_ino != trace.st_ino)
        ck_assert_int_lt(++number, DESCRIPTORS);
    ck_assert(close(number) == 0 && dup2(file, number) == number && close(file) == 0);
    return number;
}

/* In virtual time, no thread writes in the middle of the test's own calls. */
START_TEST(the_program_may_close_the_descriptor)
{
    struct trace_stream *stream = script_begin(1);
    int own = descriptor_take_over("own"), status;
    pid_t child = fork();
    if (child == 0) _exit(fcntl(own, F_GETFD) < 0);
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    g_autofree char *here = g_get_current_dir();
    ck_assert_int_eq(chdir("/"), 0);
    for (int i = 0; i < 100000; i++) script_submit(stream, 0, &nothing, NULL, 0);
    ck_assert_int_eq(chdir(here), 0);
    struct trace *trace = script_finish();
    ck_assert(trace->ending == TRACE_WHOLE && trace->task_count == 100000);
    ck_assert_int_eq(lseek(own, 0, SEEK_END), 0);
}
END_TEST

START_TEST(a_file_that_takes_the_traces_name_is_left_alone)
{
    script_begin(1);
    int own = descriptor_take_over("own");
    ck_assert_int_eq(rename("own", TRACE_FILE), 0);
    capture_begin();
    ck_assert(!trace_stop());
    assert_contains(capture_end(), "cannot write the trace to");
    ck_assert_int_eq(lseek(own, 0, SEEK_END), 0);
}
END_TEST

static const char *const launchers[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

START_TEST(each_rank_has_a_file)
{
    setenv(launchers[_i][0], "3", 1);
    setenv(launchers[_i][1], "4", 1);
    count_to(5);
    assert_ok(weft_shutdown());
    struct trace *trace = fixture_load(TRACE_FILE ".rank3");
    ck_assert(trace->rank == 3 && trace->ranks == 4 && trace->task_count == 5);
    ck_assert_int_ne(access(TRACE_FILE, F_OK), 0);
}
END_TEST

static struct trace *load_of_process(pid_t pid)
{
    g_autofree char *name = g_strdup_printf(TRACE_FILE ".pid%d", pid);
    return fixture_load(name);
}

START_TEST(a_file_in_use_is_left_alone)
{
    int holder = open(TRACE_FILE, O_WRONLY | O_CREAT, 0600);
    ck_assert(write(holder, "busy", 4) == 4 && flock(holder, LOCK_EX) == 0);
    count_to(5);
    assert_ok(weft_shutdown());
    ck_assert_uint_eq(load_of_process(getpid())->task_count, 5);
    ck_assert_int_eq(lseek(holder, 0, SEEK_END), 4);
}
END_TEST

START_TEST(a_forked_child_has_its_own_file)
{
    count_to(5);
    if (_i) assert_ok(weft_shutdown());
    pid_t child = child_fork();
    if (child == 0) {
        count_to(3);
        child_exit(weft_shutdown());
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    ck_assert_uint_eq(load_of_process(child)->task_count, 3);
    ck_assert_uint_eq(fixture_finish()->task_count, 5);
}
END_TEST

/* A kill gives no notice, so that waits for what goes out anyway. */
static void end_cpu(void *const *arg)
{
    int number = weft_arg(arg, 0, int);
    g_usleep(20000);
    if (number == 0) exit(0);
    for (bool seen = false; number == SIGKILL && !seen; g_usleep(10000)) {
        struct trace *trace = trace_load(TRACE_FILE);
        seen = trace && trace->task_count == 101 && array_at(trace->steps, 0).start != TRACE_NEVER &&
               task_named(trace, "end", 0)->unfinished;
        trace_free(trace);
    }
    if (number == SIGABRT) abort();
    kill(getpid(), number);
    pause();
}

static const int endings[] = {0, SIGABRT, SIGTERM, SIGPIPE, SIGXCPU, SIGKILL};

START_TEST(the_task_that_ends_the_process_is_in_the_trace)
{
    static weft_kernel end = {.name = "end", .cpu = end_cpu};
    int status;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGTERM, SIG_DFL); /* in place of Check's */
        signal(SIGPIPE, SIG_DFL);
        count_to(100);
        weft_task(&end, weft_value(endings[_i]));
        _exit(weft_wait() + 1);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(WIFSIGNALED(status) ? WTERMSIG(status) : status, endings[_i]);
    struct trace *trace = fixture_load(TRACE_FILE);
    ck_assert_int_eq(trace->ending, endings[_i] ? TRACE_UNCLOSED : TRACE_WHOLE);
    ck_assert_uint_eq(trace->task_count, 101);
    ck_assert(task_named(trace, "end", 0)->unfinished);
    ck_assert_int_eq(trace->signal, endings[_i] == SIGKILL ? 0 : endings[_i]);
    /* It lasts until the end, which a busy machine can only put off. */
    if (endings[_i] != SIGKILL) ck_assert_int_gt(task_named(trace, "end", 0)->own, 10000000);
}
END_TEST

START_TEST(a_signal_stays_fatal_after_the_program_has_restored_its_action)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGTERM, SIG_DFL);
        count_to(100);
        signal(SIGTERM, signal(SIGTERM, SIG_IGN));
        raise(SIGTERM);
        _exit(EXIT_SUCCESS);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    ck_assert_uint_eq(fixture_load(TRACE_FILE)->task_count, 100);
}
END_TEST

static void on_signal(int number)
{
    (void)number;
}

START_TEST(the_programs_handlers_stay)
{
    signal(SIGINT, on_signal);
    signal(SIGHUP, SIG_DFL);
    count_to(1);
    ck_assert(signal(SIGINT, on_signal) == on_signal);
    fixture_finish();
    ck_assert(signal(SIGHUP, SIG_DFL) == SIG_DFL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("files");
    TCase *tests = suite_add_traced_case(suite, "one process");
    tcase_add_loop_test(tests, a_bad_path_leaves_the_result_right, 0, COUNT_OF(bad_paths));
    tcase_add_test(tests, a_file_that_cannot_grow_keeps_its_start);
    tcase_add_test(tests, a_pipe_may_lose_its_reader);
    tcase_add_test(tests, a_restart_adds_to_the_file_and_a_new_path_does_not);
    tcase_add_loop_test(tests, each_rank_has_a_file, 0, COUNT_OF(launchers));
    tcase_add_test(tests, a_file_in_use_is_left_alone);
    tcase_add_test(tests, a_file_that_takes_the_traces_name_is_left_alone);
    tcase_add_test(tests, the_programs_handlers_stay);
    tests = suite_add_traced_case(suite, "forks");
    tcase_set_tags(tests, "beyond-tsan");
    tcase_add_loop_test(tests, a_forked_child_has_its_own_file, 0, 2);
    tcase_add_test(tests, the_program_may_close_the_descriptor);
    tcase_add_test(tests, a_signal_stays_fatal_after_the_program_has_restored_its_action);
    tcase_add_loop_test(tests, the_task_that_ends_the_process_is_in_the_trace, 0, COUNT_OF(endings));
    return suite;
}
