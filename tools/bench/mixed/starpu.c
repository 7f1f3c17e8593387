/* The run on StarPU. Its OpenCL function sleeps in the device's worker, since its polling workers would
 * starve a driver's threads. With STARPU_CALIBRATE set, every model is first sampled on every processor. */
#include <err.h>
#include <sched.h>
#include <starpu.h>
#include <stdlib.h>

#include "mixed/run.h"
#include "support.h"

static struct starpu_codelet codelets[SLEEPER_COUNT];
static struct starpu_perfmodel models[SLEEPER_COUNT];
static starpu_data_handle_t *handles;
static bool sampling;

static void step_run(void *buffers[], void *value)
{
    (void)buffers;
    const struct step *step = value;
    int worker = starpu_worker_get_id();
    enum processor_class where = starpu_worker_get_type(worker) == STARPU_CPU_WORKER ? ON_CPU : ON_DEVICE;
    if (sampling)
        sleep_until(clock_seconds() + step->seconds[where]);
    else
        step_perform((int)(step - run.plan.steps), where, starpu_worker_get_devid(worker));
}

static struct starpu_task *task_make(const struct step *step)
{
    static const enum starpu_data_access_mode modes[] = {
        [READS] = STARPU_R, [WRITES] = STARPU_W, [UPDATES] = STARPU_RW};
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelets[step->sleeper];
    task->cl_arg = (void *)step;
    task->nbuffers = step->use_count;
    for (int i = 0; i < step->use_count; i++) {
        task->handles[i] = handles[step->uses[i].block];
        task->modes[i] = modes[step->uses[i].mode];
    }
    return task;
}

static void task_submit(struct starpu_task *task)
{
    if (starpu_task_submit(task) != 0) errx(1, "StarPU refused a task");
}

static int steps_compare(const void *left, const void *right)
{
    double a = (*(const struct step *const *)left)->seconds[ON_CPU];
    double b = (*(const struct step *const *)right)->seconds[ON_CPU];
    return (a > b) - (a < b);
}

/* From the shortest task to the longest, since StarPU trusts a regression only between its samples. The CPU
 * workers have one model between them, and each device has its own. */
static void model_sample(enum sleeper sleeper)
{
    enum { SAMPLES = 16 };
    const struct step **steps = memory_get(run.plan.step_count, sizeof(const struct step *));
    int count = 0, cpus[STARPU_NMAXWORKERS], devices[MOST_DEVICES];
    for (int i = 0; i < run.plan.step_count; i++)
        if (run.plan.steps[i].sleeper == sleeper) steps[count++] = &run.plan.steps[i];
    qsort(steps, count, sizeof(const struct step *), steps_compare);
    starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, cpus, STARPU_NMAXWORKERS);
    starpu_worker_get_ids_by_type(STARPU_OPENCL_WORKER, devices, MOST_DEVICES);
    for (int i = 0; count && i < SAMPLES; i++) {
        for (int device = -1; device < run.counts[ON_DEVICE]; device++) {
            struct starpu_task *task = task_make(steps[i * (count - 1) / (SAMPLES - 1)]);
            task->execute_on_a_specific_worker = 1;
            task->workerid = device < 0 ? cpus[i % run.counts[ON_CPU]] : devices[device];
            task_submit(task);
        }
    }
    free(steps);
}

/* There may be fewer cores than workers, and one that polls must not hold up one that wakes. */
static unsigned core_yield(void *unused)
{
    (void)unused;
    sched_yield();
    return 1;
}

void runner_start(void)
{
    pocl_choose("basic");
    setenv("STARPU_OPENCL_ON_CPUS", "1", 1);
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncuda = 0;
    conf.ncpus = run.counts[ON_CPU];
    conf.nopencl = run.counts[ON_DEVICE];
    /* Its best settings here: workers share cores, and the basic driver's copies block anyway. */
    conf.disable_asynchronous_copy = 1;
    setenv("STARPU_WORKERS_NOBIND", "1", 1);
    if (starpu_init(&conf) != 0 || (int)starpu_cpu_worker_get_count() != run.counts[ON_CPU] ||
        (int)starpu_opencl_worker_get_count() != run.counts[ON_DEVICE])
        errx(1, "StarPU did not start with %d CPU workers and %d devices", conf.ncpus, conf.nopencl);
    starpu_progression_hook_register(core_yield, NULL);

    for (int i = 0; i < SLEEPER_COUNT; i++) {
        models[i].type = run.plan.irregular ? STARPU_NL_REGRESSION_BASED : STARPU_HISTORY_BASED;
        models[i].symbol = sleeper_facts[i].name;
        codelets[i] = (struct starpu_codelet){.name = sleeper_facts[i].name,
                                              .cpu_funcs = {step_run},
                                              .opencl_funcs = {step_run},
                                              .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                              .flags = STARPU_CODELET_NOPLANS,
                                              .model = &models[i]};
    }
    handles = memory_get(run.plan.block_count, sizeof(starpu_data_handle_t));
    for (int i = 0; i < run.plan.block_count; i++)
        starpu_vector_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)run.blocks[i].bytes,
                                    run.blocks[i].size, 1);

    sampling = conf.calibrate > 0;
    for (int i = 0; sampling && i < SLEEPER_COUNT; i++) model_sample(i);
    starpu_task_wait_for_all();
    sampling = false;
}

void runner_run(void)
{
    for (int i = 0; i < run.plan.step_count; i++) task_submit(task_make(&run.plan.steps[i]));
    starpu_task_wait_for_all();
}

void runner_stop(void)
{
    for (int i = 0; i < run.plan.block_count; i++) starpu_data_unregister(handles[i]);
    free(handles);
    starpu_shutdown();
}
