/* What the hand-written program and StarPU's both ask of OpenCL. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/program.h"
#include "support.h"

void opencl_require(cl_int code, const char *call)
{
    if (code != CL_SUCCESS) errx(1, "%s failed with OpenCL error %d", call, code);
}

cl_device_id device_pick(void)
{
    static const cl_device_type kinds[] = {CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR,
                                           CL_DEVICE_TYPE_ALL};
    enum { MOST_PLATFORMS = 32 };
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    cl_device_id device;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < count && i < MOST_PLATFORMS; i++)
            if (clGetDeviceIDs(platforms[i], kinds[kind], 1, &device, NULL) == CL_SUCCESS) return device;
    errx(1, "there is no OpenCL device");
}

cl_program program_build(cl_context context, cl_device_id device, const char *path)
{
    FILE *file = fopen(path, "r");
    char *source = NULL;
    if (!file || getdelim(&source, &(size_t){0}, '\0', file) < 0) err(1, "%s", path);
    fclose(file);
    cl_int code;
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &code);
    opencl_require(code, "clCreateProgramWithSource");
    OPENCL(clBuildProgram, program, 1, &device, "-w", NULL, NULL);
    free(source);
    return program;
}
