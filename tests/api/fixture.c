#include "fixture.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void runtime_start(int workers)
{
    assert_ok(weft_init(&(weft_config){.workers = workers, .devices = "none"}));
}

static void nothing_cpu(void *const *arg)
{
    (void)arg;
}

static void unlucky_cpu(void *const *arg)
{
    (void)arg;
    weft_fail("no %s", "luck");
}

weft_kernel nothing = {.name = "nothing", .cpu = nothing_cpu};
weft_kernel unlucky = {.name = "unlucky", .cpu = unlucky_cpu};

static void assign_cpu(void *const *arg)
{
    weft_arg(arg, 0, long) = weft_arg(arg, 1, long);
}

static void add_cpu(void *const *arg)
{
    weft_arg(arg, 0, long) += weft_arg(arg, 1, long);
}

static weft_kernel assign = {.name = "assign", .cpu = assign_cpu}, add = {.name = "add", .cpu = add_cpu};

void submit_set(long *x, long value)
{
    assert_ok(weft_task(&assign, weft_out(x, 1), weft_value(value)));
}

void submit_add(long *x, long value)
{
    assert_ok(weft_task(&add, weft_inout(x, 1), weft_value(value)));
}

void submit_copy(long *to, const long *from)
{
    assert_ok(weft_task(&assign, weft_out(to, 1), weft_in(from, 1)));
}

static void raise_cpu(void *const *arg)
{
    latch_raise(weft_arg(arg, 0, latch *));
}

void submit_raise(latch *l, weft_item access)
{
    static weft_kernel raise = {.name = "raise", .cpu = raise_cpu};
    assert_ok(weft_task(&raise, weft_value(l), access));
}

void gate_pass(gate *g)
{
    latch_raise(&g->entered);
    latch_await(&g->opened, 1);
}

static void hold_cpu(void *const *arg)
{
    gate_pass(weft_arg(arg, 0, gate *));
    /* A kernel that is known to be short may run inside its submission, whatever its priority. */
    nanosleep(&(struct timespec){.tv_nsec = 300000}, NULL);
}

void gate_hold(gate *g, weft_item access)
{
    static weft_kernel hold = {.name = "hold", .cpu = hold_cpu};
    /* The priority keeps it from running inside this call. */
    assert_ok(weft_task(&hold, weft_value(g), access, weft_priority(1)));
    latch_await(&g->entered, 1);
}

void gate_open(gate *g)
{
    latch_raise(&g->opened);
}

void linger(void)
{
    usleep(10000);
}

pthread_t thread_start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, body, argument), 0);
    return thread;
}

void thread_join(pthread_t thread)
{
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
}

void child_expect(void (*body)(void), int status)
{
    pid_t child = child_fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        body();
        exit(EXIT_SUCCESS);
    }
    int outcome;
    ck_assert_int_eq(waitpid(child, &outcome, 0), child);
    /* Check's own macros would replace the message of an assertion that failed in the child. */
    if (WIFEXITED(outcome) && WEXITSTATUS(outcome) == status) return;
    if (WIFEXITED(outcome) && WEXITSTATUS(outcome) == EXIT_FAILURE) _exit(EXIT_FAILURE);
    ck_abort_msg("the child ended with wait status %#x, not by exit(%d)", outcome, status);
}
