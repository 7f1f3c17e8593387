/* The program on StarPU, with asynchronous codelets, cost models, and registration left out of the time. */
#include <err.h>
#include <starpu.h>
#include <stdlib.h>

#include "device/program.h"
#include "support.h"

static cl_kernel kernels[KERNEL_COUNT];
static struct starpu_codelet codelets[KERNEL_COUNT];
static struct starpu_perfmodel models[KERNEL_COUNT];
static starpu_data_handle_t *handles;
static const struct call **last_writes;

static void call_enqueue(void *buffers[], void *value)
{
    const struct call *call = value;
    cl_kernel kernel = kernels[call->kernel];
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    OPENCL(clSetKernelArg, kernel, 0, sizeof(int), &call->number);
    for (int i = 0; i <= kernel_facts[call->kernel].inputs; i++) {
        cl_mem buffer = (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[i]);
        OPENCL(clSetKernelArg, kernel, 1 + i, sizeof(cl_mem), &buffer);
    }
    OPENCL(clEnqueueNDRangeKernel, queue, kernel, 2, NULL, call->grid, NULL, 0, NULL, NULL);
}

static void codelet_define(enum kernel kernel)
{
    const struct kernel_facts *facts = &kernel_facts[kernel];
    models[kernel] = (struct starpu_perfmodel){.type = STARPU_HISTORY_BASED, .symbol = facts->name};
    codelets[kernel] = (struct starpu_codelet){.name = facts->name,
                                               .opencl_funcs = {call_enqueue},
                                               .opencl_flags = {STARPU_OPENCL_ASYNC},
                                               .nbuffers = facts->inputs + 1,
                                               .modes = {STARPU_R, STARPU_R, STARPU_R},
                                               .flags = STARPU_CODELET_NOPLANS,
                                               .model = &models[kernel]};
    codelets[kernel].modes[facts->inputs] = facts->overwrites ? STARPU_W : STARPU_RW;
}

void runner_start(struct program *program)
{
    cl_device_type type;
    OPENCL(clGetDeviceInfo, device_pick(), CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (type & CL_DEVICE_TYPE_CPU) setenv("STARPU_OPENCL_ON_CPUS", "1", 1);
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = conf.ncuda = 0;
    conf.nopencl = 1;
    int worker;
    if (starpu_init(&conf) != 0 || starpu_worker_get_ids_by_type(STARPU_OPENCL_WORKER, &worker, 1) != 1)
        errx(1, "StarPU did not start on an OpenCL device");
    cl_context context;
    cl_device_id device;
    starpu_opencl_get_context(starpu_worker_get_devid(worker), &context);
    starpu_opencl_get_device(starpu_worker_get_devid(worker), &device);
    kernels_build(context, device, kernels);
    for (int i = 0; i < KERNEL_COUNT; i++) codelet_define(i);

    if (starpu_malloc((void **)&program->data, program->floats * sizeof(float)) != 0)
        errx(1, "out of memory");
    handles = memory_get(program->block_count, sizeof(starpu_data_handle_t));
    last_writes = memory_get(program->block_count, sizeof(const struct call *));
    for (const struct call *call = program->calls; call != program->calls + program->call_count; call++)
        last_writes[call->blocks[kernel_facts[call->kernel].inputs]] = call;
}

void runner_attach(const struct program *program)
{
    for (size_t i = 0; i < program->block_count; i++)
        starpu_vector_data_register(&handles[i], STARPU_MAIN_RAM,
                                    (uintptr_t)(program->data + program->blocks[i].first),
                                    program->blocks[i].count, sizeof(float));
}

static void call_submit(const struct call *call)
{
    int inputs = kernel_facts[call->kernel].inputs;
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelets[call->kernel];
    task->cl_arg = (void *)call;
    for (int i = 0; i <= inputs; i++) task->handles[i] = handles[call->blocks[i]];
    if (starpu_task_submit(task) != 0) errx(1, "StarPU refused a task");
    /* A finished block starts for home at once. */
    starpu_data_handle_t output = handles[call->blocks[inputs]];
    if (last_writes[call->blocks[inputs]] == call)
        starpu_data_acquire_cb(output, STARPU_R, (void (*)(void *))starpu_data_release, output);
}

void runner_run(const struct program *program)
{
    for (size_t i = 0; i < program->call_count; i++) call_submit(&program->calls[i]);
    starpu_task_wait_for_all();
    for (size_t i = 0; i < program->block_count; i++) {
        if (!last_writes[i]) continue;
        starpu_data_acquire(handles[i], STARPU_R);
        starpu_data_release(handles[i]);
    }
}

void runner_detach(const struct program *program)
{
    for (size_t i = 0; i < program->block_count; i++) starpu_data_unregister(handles[i]);
}

void runner_stop(struct program *program)
{
    for (int i = 0; i < KERNEL_COUNT; i++) clReleaseKernel(kernels[i]);
    free(handles);
    free(last_writes);
    starpu_free(program->data);
    starpu_shutdown();
}
