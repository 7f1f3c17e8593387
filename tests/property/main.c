/* Runs random programs on the runtime, and compares them bit for bit with a sequential interpreter.
 *
 *   PROPERTY_SEED      the first program's seed (1)
 *   PROPERTY_PROGRAMS  how many programs to run (100)
 *   PROPERTY_TASKS     it goes on with more until it has submitted this many tasks (0)
 *   PROPERTY_STEPS     roughly the most steps in one (no limit)
 *   PROPERTY_GRAPHS    how many programs in a thousand record and run graphs (400)
 *   PROPERTY_DEVICES   how many devices the runtime must have and use (0)
 *   PROPERTY_FAULTS    1 if devices may fail: no task is tied to one, and each program has a fresh runtime
 *   PROPERTY_LOSSES    1 if devices may be lost with data: a wait must then be right, or report that
 *   PROPERTY_PRINT     1 prints each program before it runs, for a crash or a hang
 */
#include "program.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 3, RESTART_PERIOD = 40, SPARE_PROGRAMS = 200, LONGEST_BYSTANDER_PAUSE_US = 200 };

static struct {
    unsigned long routes[ROUTE_MASK + 1], children, device_children, failed, refused, skipped, submitted,
        excused, repeats;
} tally;

static bool printing;

static uint32_t setting(const char *name, uint32_t otherwise)
{
    const char *text = getenv(name);
    return text && *text ? strtoul(text, NULL, 0) : otherwise;
}

static void require(bool holds, const char *what)
{
    if (holds) return;
    printf("FAILED: %s (last error: %s)\n", what, weft_error());
    exit(EXIT_FAILURE);
}

static void tally_steps(const step *s, bool nested)
{
    for (; s; s = s->next) {
        if (s->kind == STEP_RECORD) continue;
        tally_steps(s->body, nested || s->kind == STEP_TASK);
        if (s->kind != STEP_TASK) continue;
        tally.routes[s->witness & ROUTE_MASK]++;
        tally.repeats += s->original != NULL;
        tally.children += nested;
        tally.device_children += nested && (s->witness & ROUTE_MASK) == ROUTE_DEVICE;
        tally.failed += s->fault == FAULT_FAILS && !s->skipped;
        tally.refused += task_is_refused(s);
        tally.skipped += s->skipped;
    }
}

static void threads_run(void *(*body)(void *), void *const *arguments)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, body, arguments[i]) == 0, "a thread starts");
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void *neighbour_run(void *p)
{
    program_run(p);
    return NULL;
}

/* A thread that only waits, as a library's might. Each wait takes all bytes back from the devices. */
static struct {
    pthread_t thread;
    atomic_bool dismissed;
} bystander;

static void *bystander_run(void *unused)
{
    for (uint64_t i = 0; !bystander.dismissed; i++) {
        weft_wait(); /* what it is told of is not its own */
        usleep(digest_add(i, 0) % LONGEST_BYSTANDER_PAUSE_US);
    }
    return unused;
}

/* Threads that run one program, a few steps each in turn. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t passed;
    step *next;
    int holder;
} relay = {.lock = PTHREAD_MUTEX_INITIALIZER, .passed = PTHREAD_COND_INITIALIZER};

/* Leaves the closing wait to the main thread, so that these threads end with tasks in flight. */
static bool relay_is_over(void)
{
    const step *s = relay.next;
    if (s->kind != STEP_WAIT) return false;
    for (s = s->next; s && s->kind == STEP_HOST;) s = s->next;
    return !s;
}

static void *relay_run(void *position)
{
    pthread_mutex_lock(&relay.lock);
    while (!relay_is_over()) {
        if (relay.holder != *(int *)position) {
            pthread_cond_wait(&relay.passed, &relay.lock);
            continue;
        }
        step *next = step_run(relay.next);
        if (digest_add(relay.next->id, 0) % 8 == 0) {
            relay.holder = (relay.holder + 1) % THREADS;
            pthread_cond_broadcast(&relay.passed);
        }
        relay.next = next;
    }
    pthread_cond_broadcast(&relay.passed);
    pthread_mutex_unlock(&relay.lock);
    return NULL;
}

/* Returns whether a device was lost. */
static bool seed_run(uint32_t seed, limits limit)
{
    enum company company = seed % 5 == 3 ? COMPANY_NEIGHBOURS : seed % 5 == 4 ? COMPANY_TURNS : COMPANY_ALONE;
    int count = company == COMPANY_NEIGHBOURS ? THREADS : 1;
    program *programs[THREADS];
    for (int i = 0; i < count; i++) {
        programs[i] = program_generate((uint64_t)i << 32 | seed, company, limit);
        if (printing) program_print(programs[i], stdout);
    }
    /* A crash or a hang leaves this as the last line. */
    printf("seed %u\n", seed);
    fflush(stdout);

    /* It would take the failures of threads that have ended, which are for the closing wait. */
    bool watched = company != COMPANY_TURNS && seed % 2;
    bystander.dismissed = false;
    if (watched)
        require(pthread_create(&bystander.thread, NULL, bystander_run, NULL) == 0, "a thread starts");

    if (company == COMPANY_NEIGHBOURS) {
        threads_run(neighbour_run, (void *[THREADS]){programs[0], programs[1], programs[2]});
    } else if (company == COMPANY_TURNS) {
        relay.next = programs[0]->steps;
        threads_run(relay_run, (void *[THREADS]){&(int){0}, &(int){1}, &(int){2}});
        steps_run(relay.next);
    } else {
        program_run(programs[0]);
    }
    bystander.dismissed = true;
    if (watched) pthread_join(bystander.thread, NULL);

    bool lost = false;
    for (int i = 0; i < count; i++) {
        program_finish(programs[i]);
        tally_steps(programs[i]->steps, false);
        tally.submitted += programs[i]->submitted;
        tally.excused += programs[i]->excused;
        lost |= programs[i]->excused;
        program_free(programs[i]);
    }
    return lost;
}

int main(void)
{
    uint32_t first = setting("PROPERTY_SEED", 1), count = setting("PROPERTY_PROGRAMS", 100),
             tasks = setting("PROPERTY_TASKS", 0);
    limits limit = {(int)setting("PROPERTY_DEVICES", 0), setting("PROPERTY_STEPS", UINT32_MAX),
                    setting("PROPERTY_GRAPHS", 400),     setting("PROPERTY_FAULTS", 0),
                    setting("PROPERTY_LOSSES", 0),       setting("PROPERTY_CHECKED", 0)};
    printing = setting("PROPERTY_PRINT", 0);

    require(weft_init(NULL) == WEFT_OK, "the runtime starts");
    require(weft_device_count() == limit.devices, "it has as many devices as PROPERTY_DEVICES says");
    /* A single short program, run again to debug it, may have no device task. */
    bool devices_wanted = limit.devices > 0 && count > 1;
    /* Where no task is tied to a device, it is luck whether a short program gives it any. */
    for (uint32_t i = 0; i < count || tally.submitted < tasks ||
                         (devices_wanted && !tally.routes[ROUTE_DEVICE] && i < count + SPARE_PROGRAMS);
         i++) {
        if (seed_run(first + i, limit) || limit.devices_fail || i % RESTART_PERIOD == RESTART_PERIOD - 1)
            require(weft_shutdown() == WEFT_OK && weft_init(NULL) == WEFT_OK, "it starts again");
    }
    require(weft_shutdown() == WEFT_OK, "it stops");

    printf("Tasks submitted: %lu. Repeated by graphs: %lu. Programs that a loss ended: %lu.\n",
           tally.submitted, tally.repeats, tally.excused);
    printf("Tasks seen to run: %lu queued, %lu inside their submission, %lu on devices.\n"
           "Children: %lu, of which %lu on devices. Failed: %lu. Refused: %lu. Skipped: %lu.\n",
           tally.routes[ROUTE_QUEUED], tally.routes[ROUTE_INLINE], tally.routes[ROUTE_DEVICE], tally.children,
           tally.device_children, tally.failed, tally.refused, tally.skipped);
    require(!devices_wanted || tally.routes[ROUTE_DEVICE] > 0, "the devices ran tasks");
    return EXIT_SUCCESS;
}
