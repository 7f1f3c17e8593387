/* Each pick has a handle, registered before the time starts. A tile is known by its first word. */
#include <starpu.h>
#include <stdlib.h>
#include <string.h>

#include "features/features.h"
#include "workloads/threads.h"

#define BUFFER(i) ((void *)STARPU_VARIABLE_GET_PTR(buffers[i]))

static starpu_data_handle_t *handles, workspace;

static size_t sum_count(void)
{
    return job.feature == HISTOGRAM ? BINS : 1;
}

static bool job_reduces(void)
{
    return job.feature == REDUCE || job.feature == HISTOGRAM;
}

static void task_cpu(void *buffers[], void *pick)
{
    if (job.feature == OUT)
        overwrite_body(pick, BUFFER(0));
    else if (job.feature == COMMUTE || job_reduces())
        add_body(pick, BUFFER(0), sum_count());
    else if (job.feature == HALO)
        halo_body(pick);
    else if (job.feature == SCRATCH)
        scratch_body(pick, BUFFER(1));
    else
        gather_body(pick);
}

static void zero_cpu(void *buffers[], void *unused)
{
    (void)unused;
    memset(BUFFER(0), 0, sum_count() * sizeof(uint64_t));
}

static void combine_cpu(void *buffers[], void *unused)
{
    (void)unused;
    uint64_t *into = BUFFER(0), *from = BUFFER(1);
    for (size_t i = 0; i < sum_count(); i++) into[i] += from[i];
}

static struct starpu_codelet codelet = {.cpu_funcs = {task_cpu},
                                        .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                        .flags = STARPU_CODELET_NOPLANS},
                             zero = {.cpu_funcs = {zero_cpu}, .nbuffers = 1, .modes = {STARPU_W}},
                             combine = {
                                 .cpu_funcs = {combine_cpu}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}};

static inline void pick_submit(const uint32_t *pick)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = (void *)pick;
    task->nbuffers = (int)job.width + (job.feature == SCRATCH);
    if (job.feature == PRIORITY) task->priority = pick_priority(pick);
    if (task->nbuffers > STARPU_NMAXBUFS) {
        task->dyn_handles = malloc(job.width * sizeof(starpu_data_handle_t));
        task->dyn_modes = malloc(job.width * sizeof *task->dyn_modes);
    }
    starpu_data_handle_t *uses = STARPU_TASK_GET_HANDLES(task);
    enum starpu_data_access_mode *modes = task->dyn_modes ? task->dyn_modes : task->modes;
    for (size_t i = 0; i < job.width; i++) uses[i] = handles[pick[i]], modes[i] = STARPU_R;
    modes[0] = job.feature == OUT       ? STARPU_W
               : job.feature == COMMUTE ? STARPU_RW | STARPU_COMMUTE
                                        : STARPU_RW;
    if (job_reduces()) uses[0] = handles[0], modes[0] = STARPU_REDUX;
    if (job.feature == SCRATCH) uses[1] = workspace, modes[1] = STARPU_SCRATCH;
    if (starpu_task_submit(task) != 0) errx(1, "StarPU refused a task");
}

static inline void round_run(size_t first)
{
    round_submit(first);
    if (job.feature == WAIT_ON || job_reduces()) {
        starpu_data_handle_t handle = handles[job_reduces() ? 0 : *job_pick(first)];
        starpu_data_acquire(handle, STARPU_R);
        starpu_data_release(handle);
    } else {
        starpu_task_wait_for_all();
    }
}

static void job_run(void)
{
    job.feature == THREADS ? submitters_run() : rounds_run();
    starpu_task_wait_for_all();
}

static void word_register(size_t word)
{
    if (handles[word]) return;
    starpu_variable_data_register(&handles[word], STARPU_MAIN_RAM, (uintptr_t)(job.words + word),
                                  sum_count() * sizeof *job.words);
}

static void job_attach(void)
{
    handles = memory_get(job.word_count, sizeof(starpu_data_handle_t));
    word_register(0);
    starpu_data_set_reduction_methods(handles[0], &combine, &zero);
    for (size_t i = 0; i < job.period * job.width && !job_reduces(); i++) word_register(job.picks[i]);
    starpu_variable_data_register(&workspace, -1, 0, sizeof(struct big_value));
}

static void job_detach(void)
{
    for (size_t i = 0; i < job.word_count; i++)
        if (handles[i]) starpu_data_unregister(handles[i]);
    starpu_data_unregister(workspace);
    free(handles);
}

/* It has no overlapping regions and no scopes, and its tasks may not wait. Values and releases are not
 * ported. */
const struct features features = {COMMON_FEATURES &
                                      ~(FEATURE_BIT(OVERLAP) | FEATURE_BIT(SCOPE) | FEATURE_BIT(NESTED) |
                                        FEATURE_BIT(VALUE) | FEATURE_BIT(BIG_VALUE) | FEATURE_BIT(RELEASE)),
                                  job_run, job_attach, job_detach};
