#include "division.h"

#include <pthread.h>

typedef void handler(int signal, siginfo_t *info, void *context);

static handler *_Atomic drivers;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int covered_devices;
static struct sigaction programs;

/* A fault comes again when this returns, and then meets the program's action. */
static void on_division(int signal, siginfo_t *info, void *context)
{
    bool is_fault = info->si_code > 0;
    if (is_fault && sigismember(&((const ucontext_t *)context)->uc_sigmask, OCL_DRIVER_MARK)) {
        drivers(signal, info, context);
        return;
    }
    sigaction(signal, &programs, NULL);
    if (!is_fault) raise(signal);
}

void ocl_division_adopt(const struct sigaction *action)
{
    if (action->sa_flags & SA_SIGINFO) drivers = action->sa_sigaction;
}

void ocl_division_cover(ocl_device *device)
{
    if (device->division_is_covered || !device->limits.shares_memory || !drivers) return;
    device->division_is_covered = true;
    pthread_mutex_lock(&lock);
    struct sigaction own = {.sa_sigaction = on_division, .sa_flags = SA_SIGINFO | SA_ONSTACK}, displaced;
    if (covered_devices++ == 0 && sigaction(SIGFPE, &own, &displaced) == 0 &&
        displaced.sa_sigaction != on_division)
        programs = displaced;
    pthread_mutex_unlock(&lock);
}

/* A handler that the program has installed meanwhile stays. */
void ocl_division_uncover(ocl_device *device)
{
    if (!device->division_is_covered) return;
    device->division_is_covered = false;
    pthread_mutex_lock(&lock);
    struct sigaction displaced;
    if (--covered_devices == 0 && sigaction(SIGFPE, &programs, &displaced) == 0 &&
        displaced.sa_sigaction != on_division)
        sigaction(SIGFPE, &displaced, NULL);
    pthread_mutex_unlock(&lock);
}
