#include "runtime/base/fence.h"

#include "runtime/base/time_base.h"
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_WORKERS_TO_INTERRUPT = 8 };

atomic_bool fence_has_membarrier, fence_is_asymmetric;

/* Registering takes many milliseconds once a process has threads, so it is first done at loading. */
__attribute__((constructor)) static bool membarrier_register(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void fence_setup(void)
{
    store_relaxed(&fence_has_membarrier, membarrier_register());
    store_relaxed(&fence_is_asymmetric, false);
}

void fence_choose(int workers)
{
    store_relaxed(&fence_is_asymmetric,
                  load_relaxed(&fence_has_membarrier) && !time_base && workers <= MOST_WORKERS_TO_INTERRUPT);
}

void fence_all_threads(void)
{
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

void fence_heavy(void)
{
    if (load_relaxed(&fence_is_asymmetric)) {
        fence_all_threads();
    } else {
        __sync_synchronize();
    }
}
