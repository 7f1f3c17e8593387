#include "runtime/base/fence.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

atomic_bool fence_is_asymmetric;

void fence_setup(void)
{
    store_relaxed(&fence_is_asymmetric,
                  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0);
}

/* Both sides change one word, which orders them as a fence would, in a way that TSan can follow. */
void fence_full(void)
{
    static atomic_uint meeting_point;
    atomic_fetch_add(&meeting_point, 1);
}

void fence_heavy(void)
{
    if (load_relaxed(&fence_is_asymmetric)) {
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    } else {
        fence_full();
    }
}
