#include "runtime/openmp/icvs.h"

#include "runtime/openmp/team.h"

atomic_bool icvs_are_set;
struct icvs icvs_of_region;

void icvs_capture(struct icvs *icvs)
{
    const struct libgomp *libgomp = team.libgomp;
    *icvs = (struct icvs){.threads = libgomp->omp_get_max_threads(),
                          .dynamic = libgomp->omp_get_dynamic(),
                          .active_levels = libgomp->omp_get_max_active_levels(),
                          .device = libgomp->omp_get_default_device()};
    libgomp->omp_get_schedule(&icvs->schedule, &icvs->chunk);
}

void icvs_apply(const struct icvs *icvs)
{
    const struct libgomp *libgomp = team.libgomp;
    libgomp->omp_set_num_threads(icvs->threads);
    libgomp->omp_set_dynamic(icvs->dynamic);
    libgomp->omp_set_max_active_levels(icvs->active_levels);
    libgomp->omp_set_default_device(icvs->device);
    libgomp->omp_set_schedule(icvs->schedule, icvs->chunk);
}

static const struct libgomp *setting_begin(const struct libgomp *libgomp)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (icvs_vary() || !team_includes_caller(libgomp)) return libgomp;
    pthread_mutex_lock(&lock);
    if (!icvs_vary()) icvs_capture(&icvs_of_region);
    store_release(&icvs_are_set, true);
    pthread_mutex_unlock(&lock);
    return libgomp;
}

#define SETTER(name, parameters, ...)                      \
    void name parameters                                   \
    {                                                      \
        setting_begin(CALLERS_LIBGOMP)->name(__VA_ARGS__); \
    }
#define SETTERS(name)                                     \
    SETTER(omp_set_##name, (int value), value)            \
    SETTER(omp_set_##name##_, (const void *value), value) \
    SETTER(omp_set_##name##_8_, (const void *value), value)

PLAIN_SETTERS(SETTERS)
SETTER(omp_set_schedule, (int kind, int chunk), kind, chunk)
SETTER(omp_set_schedule_, (const void *kind, const void *chunk), kind, chunk)
SETTER(omp_set_schedule_8_, (const void *kind, const void *chunk), kind, chunk)
