/* What careful hand-written OpenCL does, with no runtime: pinned host memory, buffers made in advance, and a
 * queue each for uploads, kernels and downloads. A block goes up once, while earlier kernels run, and comes
 * back right after its last write. Events and arguments are spent only where they are needed. */
#include <stdlib.h>
#include <string.h>

#include "device/program.h"
#include "support.h"

enum { UP, RUN, DOWN, QUEUES };

static cl_context context;
static cl_command_queue queues[QUEUES];
static cl_kernel kernels[KERNEL_COUNT];
static cl_mem pinned;
static const struct call *bound[KERNEL_COUNT]; /* whose arguments each kernel holds */

static struct resident {
    cl_mem buffer;
    const struct call *first_use, *last_write;
} * residents;

static cl_mem buffer_create(cl_mem_flags flags, size_t floats)
{
    cl_int code;
    cl_mem buffer = clCreateBuffer(context, flags, floats * sizeof(float), NULL, &code);
    opencl_require(code, "clCreateBuffer");
    return buffer;
}

void runner_start(struct program *program)
{
    cl_device_id device = device_pick();
    cl_int code;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    for (int i = 0; !code && i < QUEUES; i++) queues[i] = clCreateCommandQueue(context, device, 0, &code);
    opencl_require(code, "opening the device");
    kernels_build(context, device, kernels);
    pinned = buffer_create(CL_MEM_ALLOC_HOST_PTR, program->floats);
    program->data = clEnqueueMapBuffer(queues[UP], pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                       program->floats * sizeof(float), 0, NULL, NULL, &code);
    opencl_require(code, "clEnqueueMapBuffer");

    residents = memory_get(program->block_count, sizeof *residents);
    for (size_t i = 0; i < program->block_count; i++)
        residents[i].buffer = buffer_create(CL_MEM_READ_WRITE, program->blocks[i].count);
    for (const struct call *call = program->calls; call != program->calls + program->call_count; call++) {
        int inputs = kernel_facts[call->kernel].inputs;
        for (int i = 0; i <= inputs; i++)
            if (!residents[call->blocks[i]].first_use) residents[call->blocks[i]].first_use = call;
        residents[call->blocks[inputs]].last_write = call;
    }
}

/* Returns the event of the last upload that the call needs, or NULL. */
static cl_event call_upload(const struct program *program, const struct call *call)
{
    const struct kernel_facts *facts = &kernel_facts[call->kernel];
    cl_event uploaded = NULL;
    for (int i = 0; i < facts->inputs + !facts->overwrites; i++) {
        const struct block *block = &program->blocks[call->blocks[i]];
        if (residents[call->blocks[i]].first_use != call) continue;
        if (uploaded) clReleaseEvent(uploaded);
        OPENCL(clEnqueueWriteBuffer, queues[UP], residents[call->blocks[i]].buffer, CL_FALSE, 0,
               block->count * sizeof(float), program->data + block->first, 0, NULL, &uploaded);
    }
    if (uploaded) OPENCL(clFlush, queues[UP]);
    return uploaded;
}

static void call_bind(const struct call *call)
{
    cl_kernel kernel = kernels[call->kernel];
    const struct call *last = bound[call->kernel];
    if (!last || last->number != call->number) OPENCL(clSetKernelArg, kernel, 0, sizeof(int), &call->number);
    for (int i = 0; i <= kernel_facts[call->kernel].inputs; i++)
        if (!last || last->blocks[i] != call->blocks[i])
            OPENCL(clSetKernelArg, kernel, 1 + i, sizeof(cl_mem), &residents[call->blocks[i]].buffer);
    bound[call->kernel] = call;
}

static void call_run(const struct program *program, const struct call *call)
{
    size_t output = call->blocks[kernel_facts[call->kernel].inputs];
    bool is_final = residents[output].last_write == call;
    cl_event uploaded = call_upload(program, call), computed;
    call_bind(call);
    OPENCL(clEnqueueNDRangeKernel, queues[RUN], kernels[call->kernel], 2, NULL, call->grid, NULL,
           uploaded != NULL, uploaded ? &uploaded : NULL, is_final ? &computed : NULL);
    if (uploaded || is_final) OPENCL(clFlush, queues[RUN]);
    if (uploaded) clReleaseEvent(uploaded);
    if (!is_final) return;
    const struct block *block = &program->blocks[output];
    OPENCL(clEnqueueReadBuffer, queues[DOWN], residents[output].buffer, CL_FALSE, 0,
           block->count * sizeof(float), program->data + block->first, 1, &computed, NULL);
    OPENCL(clFlush, queues[DOWN]);
    clReleaseEvent(computed);
}

void runner_run(const struct program *program)
{
    for (size_t i = 0; i < program->call_count; i++) call_run(program, &program->calls[i]);
    for (int i = QUEUES; i--;) OPENCL(clFinish, queues[i]);
}

void runner_attach(const struct program *program)
{
    (void)program;
}

void runner_detach(const struct program *program)
{
    (void)program;
}

void runner_stop(struct program *program)
{
    OPENCL(clEnqueueUnmapMemObject, queues[UP], pinned, program->data, 0, NULL, NULL);
    OPENCL(clFinish, queues[UP]);
    clReleaseMemObject(pinned);
    for (size_t i = 0; i < program->block_count; i++) clReleaseMemObject(residents[i].buffer);
    free(residents);
    for (int i = 0; i < KERNEL_COUNT; i++) clReleaseKernel(kernels[i]);
    for (int i = 0; i < QUEUES; i++) clReleaseCommandQueue(queues[i]);
    clReleaseContext(context);
}
