#include "runtime/openmp/team.h"

#include "runtime/api/lifecycle.h"
#include "runtime/base/error.h"
#include "runtime/openmp/attendance.h"
#include "runtime/openmp/children.h"
#include "runtime/openmp/event.h"
#include "runtime/openmp/objects.h"
#include "runtime/openmp/stack.h"
#include "runtime/openmp/taskgroup.h"
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <strings.h>

struct team team = {.served = 1};
THREAD_LOCAL struct omp_task *current_task;
THREAD_LOCAL const struct libgomp *bystander_of;
THREAD_LOCAL struct membership last_membership;

static pthread_mutex_t deciding = PTHREAD_MUTEX_INITIALIZER;
static bool has_declined;

/* ---- The runtime ---- */

static bool decline(const char *cause)
{
    if (!has_declined) error_log("OpenMP tasks are left to the program's own library: %s", cause);
    has_declined = true;
    return false;
}

__attribute__((constructor)) static void other_library_detect(void)
{
    if (dlsym(RTLD_DEFAULT, "__kmpc_fork_call"))
        decline("it uses LLVM's or Intel's, and Weft serves only libgomp");
    dlerror();
}

void team_explain_settings(void)
{
    static const char *const unmet[][2] = {{"WEFT_CHECK", "0"}, {"WEFT_DEVICES", "none"}};
    for (size_t i = 0; i < array_length(unmet); i++) {
        const char *value = getenv(unmet[i][0]);
        if (value && *value && strcasecmp(value, unmet[i][1]) != 0)
            error_log(
                "%s has no effect on OpenMP tasks: their dependences are addresses, which do not say what "
                "bytes a task touches",
                unmet[i][0]);
    }
}

static void engine_stop(void)
{
    for (struct member *member = team.members; member != team.members + engine.worker_count; member++) {
        children_free_all(member);
        stack_free_spare(member);
        for (struct taskgroup *group; (group = member->spare_groups); free(group))
            member->spare_groups = group->outer;
    }
    if (!current_caller && !caller_attach()) openmp_abandon(OUT_OF_MEMORY);
    runtime_stop(0);
    free(team.members);
}

static void engine_start(int workers)
{
    static const struct guests guests = {attendance_summon, children_are_needed, attendance_is_held};
    engine.guests = &guests;
    if (runtime_start(&(weft_config){.workers = workers, .devices = "none", .check = "0"}, false) != 0) {
        decline(weft_error());
        return;
    }
    engine.up.post_deferred = event_note_ready;
    team.members = openmp_allocate(_Alignof(struct member), (size_t)workers * sizeof *team.members);
    for (int i = 0; i < workers; i++)
        team.members[i] = (struct member){.worker = &engine.workers[i], .implicit.member = &team.members[i]};
    attendance_setup();
}

/* The program's errno and floating-point flags stay as they were. */
static void engine_restart(void *workers)
{
    int program_errno = errno;
    fenv_t environment;
    fegetenv(&environment);
    if (runtime_is_up) engine_stop();
    engine_start(*(int *)workers);
    fesetenv(&environment);
    errno = program_errno;
}

/* A team may be smaller than the runtime, which is started again for a larger one. */
static bool can_serve(int size)
{
    char cause[PATH_MAX];
    const struct libgomp *libgomp = team.libgomp;
    if (has_declined) return false;
    if (libgomp->is_imitation) return decline("it is not libgomp, and Weft serves no other");
    if (sanitizer_is_present) return decline("the program runs under ThreadSanitizer");
    if (objects_import_unknown(cause, sizeof cause)) return decline(cause);
    if (size > MAX_WORKERS) return decline("a team has more than 1024 threads");
    if (!runtime_is_up || size > engine.worker_count) stack_call_roomy(engine_restart, &size);
    if (has_declined) return false;
    if (team.size != size) team.size = size;
    if (team.may_cancel != libgomp->may_cancel) team.may_cancel = libgomp->may_cancel;
    int max_priority = libgomp->omp_get_max_task_priority();
    if (team.max_priority != max_priority) team.max_priority = max_priority;
    return true;
}

bool team_prepare(int size)
{
    pthread_mutex_lock(&deciding);
    bool can = can_serve(size);
    pthread_mutex_unlock(&deciding);
    return can;
}

/* ---- Regions ---- */

bool team_claim(const struct libgomp *libgomp)
{
    if (bystander_of || load_relaxed(&team.is_taken) ||
        atomic_exchange_explicit(&team.is_taken, true, memory_order_acquire))
        return false;
    if (unlikely(load_relaxed(&team.libgomp) != libgomp)) store_relaxed(&team.libgomp, libgomp);
    return true;
}

bool team_release(void)
{
    enum service service = load_relaxed(&team.service);
    if (service == SERVICE_GIVEN) {
        attendance_end_region();
        store_relaxed(&team.served, load_relaxed(&team.served) + 1);
    }
    if (service != SERVICE_UNDECIDED) store_relaxed(&team.service, SERVICE_UNDECIDED);
    if (unlikely(team.reductions)) team.reductions = NULL;
    icvs_end_region();
    store_release(&team.is_taken, false);
    return service == SERVICE_GIVEN;
}

bool team_includes_caller(const struct libgomp *libgomp)
{
    return !bystander_of && libgomp == load_relaxed(&team.libgomp) && libgomp->omp_get_level() > 0;
}

static NOINLINE enum service decide(const struct libgomp *libgomp)
{
    pthread_mutex_lock(&deciding);
    if (team.service == SERVICE_UNDECIDED)
        team.service = can_serve(libgomp->omp_get_num_threads()) ? SERVICE_GIVEN : SERVICE_DECLINED;
    pthread_mutex_unlock(&deciding);
    return team.service;
}

struct omp_task *team_find_task(const struct libgomp *libgomp)
{
    if (!team_includes_caller(libgomp)) return NULL;
    enum service service = load_acquire(&team.service);
    if (unlikely(service == SERVICE_UNDECIDED)) service = decide(libgomp);
    if (service != SERVICE_GIVEN) return NULL;
    last_membership = (struct membership){load_relaxed(&team.served),
                                          &team.members[libgomp->omp_get_thread_num()].implicit};
    return last_membership.implicit;
}
