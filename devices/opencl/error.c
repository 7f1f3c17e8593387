/* From OpenCL's codes to a status and a sentence. */
#include "device.h"

#define NAMED(code) [-(code)] = #code

static const char *const code_names[] = {
    NAMED(CL_DEVICE_NOT_AVAILABLE),
    NAMED(CL_COMPILER_NOT_AVAILABLE),
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAMED(CL_OUT_OF_RESOURCES),
    NAMED(CL_OUT_OF_HOST_MEMORY),
    NAMED(CL_MEM_COPY_OVERLAP),
    NAMED(CL_BUILD_PROGRAM_FAILURE),
    NAMED(CL_MAP_FAILURE),
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAMED(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
    NAMED(CL_INVALID_VALUE),
    NAMED(CL_INVALID_DEVICE),
    NAMED(CL_INVALID_CONTEXT),
    NAMED(CL_INVALID_COMMAND_QUEUE),
    NAMED(CL_INVALID_MEM_OBJECT),
    NAMED(CL_INVALID_BUILD_OPTIONS),
    NAMED(CL_INVALID_ARG_VALUE),
    NAMED(CL_INVALID_ARG_SIZE),
    NAMED(CL_INVALID_KERNEL_ARGS),
    NAMED(CL_INVALID_WORK_GROUP_SIZE),
    NAMED(CL_INVALID_WORK_ITEM_SIZE),
    NAMED(CL_INVALID_OPERATION),
    NAMED(CL_INVALID_BUFFER_SIZE),
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
};

int ocl_fail(ocl_device *device, int status, const char *format, ...)
{
    ocl_text message = {0}; /* apart from the old error, which the new one may quote */
    va_list list;
    va_start(list, format);
    ocl_text_vprint(&message, format, list);
    va_end(list);
    ocl_text_free(&device->error);
    device->error = message;
    return status;
}

int ocl_fail_memory(ocl_device *device)
{
    return ocl_fail(device, WEFT_ENOMEM, "out of host memory");
}

int ocl_fail_call(ocl_device *device, const char *call, cl_int code)
{
    bool memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
                  code == CL_INVALID_BUFFER_SIZE;
    int status = memory ? WEFT_ENOMEM : WEFT_EDEVICE;
    if (code < 0 && code > -(cl_int)(sizeof code_names / sizeof *code_names) && code_names[-code])
        return ocl_fail(device, status, "%s failed with %s", call, code_names[-code]);
    return ocl_fail(device, status, "%s failed with OpenCL error %d", call, code);
}
