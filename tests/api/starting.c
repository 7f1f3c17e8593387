/* A fork while another thread starts the runtime. That thread is held up in a library call that this program
 * replaces, with a lock taken as hwloc takes its own. */
#include "fixture.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* A sanitizer makes thread keys of its own, before this program's code can run. */
enum place { NOWHERE, IN_HWLOC, IN_FIRST_SETUP, PLACES = SANITIZED ? IN_FIRST_SETUP : IN_FIRST_SETUP + 1 };

static _Atomic enum place hold_at;
static latch held, forking, forked;

/* Goes on once the forking thread is blocked: in the fork, or in the wait for its child. */
static void pass(enum place place)
{
    static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&library_lock);
    if (atomic_compare_exchange_strong(&hold_at, &place, NOWHERE)) {
        latch_raise(&held);
        latch_await(&forking, 1);
        threads_await_sleep();
    }
    pthread_mutex_unlock(&library_lock);
}

int hwloc_topology_init(void *topology)
{
    pass(IN_HWLOC);
    return ((__typeof__(&hwloc_topology_init))dlsym(RTLD_NEXT, __func__))(topology);
}

#if !SANITIZED
int pthread_key_create(pthread_key_t *key, void (*destr_function)(void *))
{
    pass(IN_FIRST_SETUP);
    return ((__typeof__(&pthread_key_create))dlsym(RTLD_NEXT, __func__))(key, destr_function);
}
#endif

static void *start(void *unused)
{
    runtime_start(1);
    /* A thread that ends calls the allocator, which AddressSanitizer does not lock for a fork. */
    latch_await(&forked, 1);
    return unused;
}

START_TEST(a_child_forked_during_a_start_has_a_working_runtime)
{
    hold_at = (enum place)_i;
    pthread_t starter = thread_start(start, NULL);
    latch_await(&held, 1);
    latch_raise(&forking);
    pid_t child = fork();
    if (child == 0) {
        runtime_start(1);
        long x = 0;
        submit_add(&x, 3);
        _exit(weft_wait() == WEFT_OK && x == 3 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    pid_t ended = waitpid(child, &status, 0);
    latch_raise(&forked);
    thread_join(starter);
    ck_assert(ended == child && status == 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("starting");
    tcase_add_loop_test(suite_add_case(suite, "fork"), a_child_forked_during_a_start_has_a_working_runtime,
                        IN_HWLOC, PLACES);
    return suite;
}
