/* An OpenCL layer that does to the process what drivers do, as devices are listed, as a context is made, at a
 * build and at a launch. */
#include <CL/cl_layer.h>
#include <fenv.h>
#include <signal.h>
#include <string.h>

/* The test program's. */
void meddler_has_meddled(const char *call);

static struct _cl_icd_dispatch own;
static const struct _cl_icd_dispatch *next;

static void on_signal(int number)
{
    (void)number;
}

static void meddle(const char *call)
{
    static char stack[1 << 16];
    static const int signals[] = {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGFPE};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) signal(signals[i], on_signal);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    fesetround(FE_TOWARDZERO);
    meddler_has_meddled(call);
}

static cl_int devices_get(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids,
                          cl_uint *count)
{
    cl_int code = next->clGetDeviceIDs(platform, type, room, ids, count);
    meddle("list");
    return code;
}

static cl_context context_create(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *ids,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data,
                                 cl_int *code)
{
    meddle("context");
    return next->clCreateContext(properties, count, ids, notify, data, code);
}

static cl_int program_build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                            void (*notify)(cl_program, void *), void *data)
{
    meddle("build");
    return next->clBuildProgram(program, count, ids, options, notify, data);
}

static cl_int kernel_enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *grid, const size_t *group, cl_uint waits,
                             const cl_event *list, cl_event *event)
{
    meddle("launch");
    return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, waits, list, event);
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value) memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret) *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const struct _cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const struct _cl_icd_dispatch **layer_dispatch_ret)
{
    const cl_uint own_entries = sizeof own / sizeof(void *);
    next = target_dispatch;
    own = (struct _cl_icd_dispatch){.clGetDeviceIDs = devices_get,
                                    .clCreateContext = context_create,
                                    .clBuildProgram = program_build,
                                    .clEnqueueNDRangeKernel = kernel_enqueue};
    *num_entries_ret = num_entries < own_entries ? num_entries : own_entries;
    *layer_dispatch_ret = &own;
    return CL_SUCCESS;
}
