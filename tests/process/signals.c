/* The program's code runs under the program's signal mask, and idle threads take no signal. */
#include "places.h"
#include "threads.h"

#include <signal.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t seen;

static void mask_read(void)
{
    pthread_sigmask(SIG_BLOCK, NULL, &seen);
}

static sigset_t mask_change(int how, int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    pthread_sigmask(how, &set, NULL);
    return set;
}

static void start(void)
{
    assert_ok(weft_init(&(weft_config){.workers = 2}));
}

START_TEST(code_runs_under_the_programs_latest_mask)
{
    mask_change(SIG_BLOCK, SIGUSR1);
    start();
    call_in(_i, mask_read);
    ck_assert(sigismember(&seen, SIGUSR1) && !sigismember(&seen, SIGUSR2) && !sigismember(&seen, SIGTERM));

    mask_change(SIG_UNBLOCK, SIGUSR1);
    mask_change(SIG_BLOCK, SIGUSR2);
    call_in(_i, mask_read);
    ck_assert(!sigismember(&seen, SIGUSR1) && sigismember(&seen, SIGUSR2) && !sigismember(&seen, SIGTERM));
}
END_TEST

static void idle_cpu(void *const *arg)
{
    if (!weft_arg(arg, 0, latch *)) return;
    mask_read();
    latch_raise(weft_arg(arg, 0, latch *));
}

START_TEST(a_stream_of_short_tasks_does_not_hide_a_later_change)
{
    static weft_kernel idle = {.name = "idle", .cpu = idle_cpu};
    start();
    for (int i = 0; i < 2000; i++) assert_ok(weft_task(&idle, weft_value((latch *)NULL), weft_priority(1)));
    assert_ok(weft_wait());
    threads_await("weft worker", thread_is_asleep);
    usleep(200); /* the mask is read at most this often */
    mask_change(SIG_BLOCK, SIGUSR2);
    latch ran = {0};
    assert_ok(weft_task(&idle, weft_value(&ran), weft_priority(1)));
    latch_await(&ran, 1);
    ck_assert(sigismember(&seen, SIGUSR2));
    assert_ok(weft_wait());
}
END_TEST

static void shell_stop_itself(void)
{
    pid_t child;
    int status;
    char *arguments[] = {"sh", "-c", "kill -TERM $$", NULL};
    ck_assert_int_eq(posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ), 0);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

START_TEST(a_process_that_a_task_starts_can_be_stopped)
{
    start();
    call_in(ON_WORKER, shell_stop_itself);
}
END_TEST

static bool blocks_termination(const struct thread *thread)
{
    return thread->blocked >> (SIGTERM - 1) & 1;
}

START_TEST(a_signal_that_is_blocked_later_can_be_waited_for)
{
    start();
    call_in(_i, mask_read);
    threads_await("weft ", blocks_termination);
    sigset_t set = mask_change(SIG_BLOCK, SIGTERM);
    int file = signalfd(-1, &set, 0);
    kill(getpid(), SIGTERM);
    call_in(_i, mask_read);
    struct signalfd_siginfo info;
    ck_assert_int_eq(read(file, &info, sizeof info), sizeof info);
    ck_assert_int_eq(info.ssi_signo, SIGTERM);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("signals");
    TCase *tcase = suite_add_case(suite, "signals");
    tcase_add_loop_test(tcase, code_runs_under_the_programs_latest_mask, 0, PLACES);
    tcase_add_test(tcase, a_stream_of_short_tasks_does_not_hide_a_later_change);
    tcase_add_test(tcase, a_process_that_a_task_starts_can_be_stopped);
    tcase_add_loop_test(tcase, a_signal_that_is_blocked_later_can_be_waited_for, 0, PLACES);
    return suite;
}
