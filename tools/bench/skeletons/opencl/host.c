#include "host.h"

static cl_context context;
static cl_command_queue queue;
static cl_program program;

void host_start(const char *name)
{
    cl_int code;
    cl_device_id device = device_pick();
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    opencl_require(code, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &code);
    opencl_require(code, "clCreateCommandQueue");
    program = program_build(context, device, text_format(KERNELS_FOLDER "/%s.cl", name));
}

int host_finish(void)
{
    OPENCL(clFinish, queue);
    return 0;
}

cl_kernel kernel_get(const char *name)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    opencl_require(code, "clCreateKernel");
    return kernel;
}

cl_mem buffer_create(size_t bytes, void *contents)
{
    cl_int code;
    cl_mem buffer = clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, bytes, contents, &code);
    opencl_require(code, "clCreateBuffer");
    return buffer;
}

void buffer_read(cl_mem buffer, size_t bytes, void *to)
{
    OPENCL(clEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, bytes, to, 0, NULL, NULL);
}

void kernel_launch(cl_kernel kernel, size_t items, size_t group)
{
    items = (items + group - 1) / group * group;
    OPENCL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
}
