#include "runtime/check/omission.h"

#include "runtime/base/error.h"
#include "runtime/check/sampling.h"
#include "runtime/model/kernels.h"

static atomic_bool told_of_sandbox, told_of_memory;

void omissions_setup(void)
{
    told_of_sandbox = told_of_memory = false;
}

void omission_report(const struct watch *watch, const char *reason)
{
    const struct task *task = watch->task;
    if (kernel_is_internal(task->kernel) || !sampling_is_news(watch, reason)) return;
    error_log("warning: WEFT_CHECK could not check all of kernel \"%s\" submitted at %s:%u: %s",
              task->kernel->name ? task->kernel->name : "(unnamed)", task->file ? task->file : "(unknown)",
              task->line, reason);
}

void omission_report_no_sandbox(void)
{
    if (!atomic_exchange(&told_of_sandbox, true))
        error_log(
            "warning: no sandbox could be started, so WEFT_CHECK leaves out rehearsals of CPU versions");
}

void omission_report_no_memory(void)
{
    if (!atomic_exchange(&told_of_memory, true))
        error_log("warning: WEFT_CHECK ran out of memory, so it could not check some tasks' bytes");
}
