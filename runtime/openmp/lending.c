#include "runtime/openmp/lending.h"

#include "runtime/base/clock.h"
#include "runtime/base/sanitizer.h"
#include "runtime/openmp/team.h"
#include "runtime/workers/lender.h"
#include <limits.h>

/* A loan keeps the threads spinning, so loans end this long after the program's last region. */
enum { LENDING_NS = 10000000 };
enum { PROC_BIND_FLAGS = 7 };
/* The hidden region, and a team of one inside it. */
enum { LOAN_LEVELS = 2 };

/* libgomp keeps a pool for each thread that starts regions. A loan must leave it as it is, for the sake of
 * threadprivate variables, so it repeats the last region's size. */
struct pool {
    const struct libgomp *libgomp;
    int size;               /* 0 if it cannot be lent */
    uint64_t first_loan_at; /* since that region, in ns; or 0 */

    int max_threads; /* the owner's, during a loan */
    bool is_lent;    /* this thread is in a loan, on either side */
    void (*work)(void *data);
    void *data;
    struct standing before;
};

atomic_bool lending_is_wanted;
/* libgomp creates new threads for each nested region, so then there are no more loans. */
static atomic_bool tasks_start_regions;
static THREAD_LOCAL struct pool pool;

void lending_note_region(const struct libgomp *libgomp, unsigned threads, unsigned flags)
{
    int level = libgomp->omp_get_level();
    /* A task's own region would have had a full team on a worker. The loan's levels come on top. */
    if (pool.is_lent && level == LOAN_LEVELS && libgomp->omp_get_max_active_levels() == 1)
        libgomp->omp_set_max_active_levels(2);
    if (pool.is_lent && !load_relaxed(&tasks_start_regions)) store_relaxed(&tasks_start_regions, true);
    int size = threads ? (int)threads : libgomp->omp_get_max_threads();
    /* In a loan, level 0 is that of a target region or of another copy of libgomp. */
    if (pool.is_lent || level > 0 || size == 1) return;
    pool.libgomp = libgomp;
    pool.size = flags & PROC_BIND_FLAGS ? 0 : size;
    pool.first_loan_at = 0;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

/* In a team of one, a task's orphaned constructs do what they would on a worker. */
static void isolate(const struct pool *owner)
{
    const struct libgomp *libgomp = owner->libgomp;
    pool.is_lent = true;
    pool.before = team_step_aside(libgomp);
    libgomp->GOMP_parallel_start(do_nothing, NULL, 1);
    libgomp->omp_set_num_threads(owner->max_threads); /* OMP_NUM_THREADS may list another for this level */
}

bool lending_isolates(const struct libgomp *libgomp)
{
    return pool.is_lent && libgomp == bystander_of && libgomp->omp_get_level() == LOAN_LEVELS;
}

static void rejoin(const struct libgomp *libgomp)
{
    libgomp->GOMP_parallel_end();
    team_step_back(pool.before);
    pool.is_lent = false;
}

static void lent_main(void *data)
{
    const struct pool *owner = data;
    isolate(owner);
    owner->work(owner->data);
    rejoin(owner->libgomp);
}

void lending_forget(void)
{
    pool.size = 0;
}

/* These end the threads, often so that the program can fork. A loan would start them again. */
#define PAUSE(name, parameters, ...)               \
    int name parameters                            \
    {                                              \
        lending_forget();                          \
        return CALLERS_LIBGOMP->name(__VA_ARGS__); \
    }

PAUSE(omp_pause_resource, (int kind, int device), kind, device)
PAUSE(omp_pause_resource_, (const void *kind, const void *device), kind, device)
PAUSE(omp_pause_resource_all, (int kind), kind)
PAUSE(omp_pause_resource_all_, (const void *kind), kind)

/* The workers doze, so each needs a thread in its place. */
static bool grants_any_size(const struct libgomp *libgomp)
{
    return !libgomp->omp_get_dynamic() && libgomp->omp_get_max_active_levels() > 0 &&
           libgomp->omp_get_thread_limit() == INT_MAX;
}

static bool lending_begin(int least_size, void (*work)(void *data), void *data)
{
    if (!load_relaxed(&lending_is_wanted) && !sanitizer_is_present &&
        !atomic_exchange(&lending_is_wanted, true))
        pthread_atfork(NULL, NULL, lending_forget); /* the child has none of the threads */
    const struct libgomp *libgomp = pool.libgomp;
    if (pool.size < least_size || load_relaxed(&tasks_start_regions) || libgomp->is_imitation ||
        libgomp->omp_get_level() > 0 || !grants_any_size(libgomp))
        return false;
    uint64_t now = clock_system_ns();
    if (!pool.first_loan_at) pool.first_loan_at = now;
    if (now - pool.first_loan_at > LENDING_NS) {
        lending_forget();
        return false;
    }
    pool.max_threads = libgomp->omp_get_max_threads();
    pool.work = work;
    pool.data = data;
    libgomp->GOMP_parallel_start(lent_main, &pool, (unsigned)pool.size);
    isolate(&pool);
    return true;
}

static void lending_end(void)
{
    rejoin(pool.libgomp);
    pool.libgomp->GOMP_parallel_end();
}

EXPORTED const struct lender LENDER_SYMBOL = {lending_begin, lending_end};
