#include "build.h"

#include "../source/rewrite.h"
#include "cache.h"
#include "supplement.h"

#include <string.h>

/* The start of a cached value. The two arrays of signatures follow, and then the driver's binary. */
typedef struct contents {
    size_t kernel_bytes, parameter_bytes;
} contents;

/* Part of the key. Raise it when the signatures or the supplement change their meaning. */
enum { CONTENTS_VERSION = 1 };

void ocl_build_free(ocl_build *build)
{
    if (build->handle) clReleaseProgram(build->handle);
    build->handle = NULL;
    ocl_signatures_free(&build->signatures);
}

static int log_report(ocl_device *device, cl_program program, const char *problem)
{
    ocl_text log = {0};
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *room = ocl_text_extend(&log, size);
    if (!room || clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, room, NULL)) size = 0;
    while (size && (unsigned char)room[size - 1] <= ' ') size--;
    ocl_fail(device, 0, "%s%s%.*s", problem, size ? ":\n" : "", (int)size, ocl_text_string(&log));
    ocl_text_free(&log);
    return WEFT_EBUILD;
}

static int text_compile(ocl_device *device, const ocl_text *text, const char *options, cl_program *built)
{
    const char *string = ocl_text_string(text);
    cl_int code;
    cl_program program = clCreateProgramWithSource(device->context, 1, &string, NULL, &code);
    if (code) return ocl_fail_call(device, "clCreateProgramWithSource", code);
    code = clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    if (!code) {
        *built = program;
        return WEFT_OK;
    }
    int status = code == CL_BUILD_PROGRAM_FAILURE ? log_report(device, program, "its source does not compile")
                 : code == CL_INVALID_BUILD_OPTIONS
                     ? log_report(device, program, "its build options are invalid")
                     : ocl_fail_call(device, "clBuildProgram", code);
    clReleaseProgram(program);
    return status;
}

static int build_supplement(ocl_device *device, const ocl_text *text, const char *options, ocl_build *build)
{
    ocl_text whole = {0};
    ocl_text_add(&whole, text->bytes, text->size);
    ocl_supplement_write(&build->signatures, &whole);
    cl_program program = NULL;
    int status = whole.failed ? ocl_fail_memory(device) : WEFT_OK;
    if (!status && whole.size > text->size) status = text_compile(device, &whole, options, &program);
    ocl_text_free(&whole);
    /* Without the supplement, sizes are left to the driver to check and offsets go through temporaries. */
    if (!program) return status == WEFT_EBUILD ? WEFT_OK : status;
    clReleaseProgram(build->handle);
    build->handle = program;
    return ocl_supplement_apply(device, program, &build->signatures);
}

static int build_compile(ocl_device *device, const ocl_text *original, const ocl_text *rewritten,
                         const char *options, ocl_build *build)
{
    const ocl_text *text = rewritten;
    int status = text_compile(device, text, options, &build->handle);
    /* Either the rewriting guessed wrong, or the user needs a log that quotes their own lines. */
    if (status == WEFT_EBUILD && !ocl_text_equal(original, rewritten)) {
        text = original;
        status = text_compile(device, text, options, &build->handle);
    }
    if (!status) status = ocl_signatures_read(device, build->handle, &build->signatures);
    return status ? status : build_supplement(device, text, options, build);
}

static void build_store(const ocl_device *device, const ocl_text *key, const ocl_build *build)
{
    size_t size;
    if (clGetProgramInfo(build->handle, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) || !size) return;
    const ocl_signatures *all = &build->signatures;
    ocl_text value = {0};
    ocl_text_add(&value, &(contents){all->kernels.size, all->parameters.size}, sizeof(contents));
    ocl_text_add(&value, all->kernels.bytes, all->kernels.size);
    ocl_text_add(&value, all->parameters.bytes, all->parameters.size);
    unsigned char *binary = ocl_text_extend(&value, size);
    if (binary &&
        clGetProgramInfo(build->handle, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        ocl_cache_store(device->host.cache, key, &value);
    ocl_text_free(&value);
}

static bool build_unpack(const ocl_device *device, const ocl_text *value, const char *options,
                         ocl_build *build)
{
    contents sizes;
    if (value->size < sizeof sizes) return false;
    memcpy(&sizes, value->bytes, sizeof sizes);
    size_t size = value->size - sizeof sizes;
    if (sizes.kernel_bytes >= size || sizes.parameter_bytes >= size - sizes.kernel_bytes) return false;
    size -= sizes.kernel_bytes + sizes.parameter_bytes;

    const char *kernels = value->bytes + sizeof sizes, *parameters = kernels + sizes.kernel_bytes;
    const unsigned char *binary = (const unsigned char *)parameters + sizes.parameter_bytes;
    ocl_text_add(&build->signatures.kernels, kernels, sizes.kernel_bytes);
    ocl_text_add(&build->signatures.parameters, parameters, sizes.parameter_bytes);
    if (build->signatures.kernels.failed || build->signatures.parameters.failed) return false;
    cl_int code;
    build->handle = clCreateProgramWithBinary(device->context, 1, &device->id, &size, &binary, NULL, &code);
    return !code && clBuildProgram(build->handle, 1, &device->id, options, NULL, NULL) == CL_SUCCESS;
}

static bool build_load(const ocl_device *device, const ocl_text *key, const char *options, ocl_build *build)
{
    ocl_text value = {0};
    bool loaded =
        ocl_cache_load(device->host.cache, key, &value) && build_unpack(device, &value, options, build);
    ocl_text_free(&value);
    if (!loaded) ocl_build_free(build);
    return loaded;
}

int ocl_build_make(ocl_device *device, const ocl_source *source, ocl_build *build)
{
    ocl_text rewritten = {0}, options = {0}, key = {0};
    bool ready = ocl_source_rewrite(ocl_text_string(&source->text), &rewritten);
    ocl_text_print(&options, "-cl-kernel-arg-info %s", ocl_text_string(&source->options));
    ocl_text_print(&key, "%d %zu %zu\n%s%zu %s\n%s", CONTENTS_VERSION, sizeof(ocl_signature),
                   sizeof(ocl_parameter), ocl_text_string(&device->identity), options.size,
                   ocl_text_string(&options), ocl_text_string(&rewritten));
    int status = ready && !options.failed && !key.failed ? WEFT_OK : ocl_fail_memory(device);

    bool cached = device->host.cache && !source->incomplete;
    if (!status && !(cached && build_load(device, &key, options.bytes, build))) {
        status = build_compile(device, &source->text, &rewritten, options.bytes, build);
        if (status)
            ocl_build_free(build);
        else if (cached)
            build_store(device, &key, build);
    }
    ocl_text_free(&key);
    ocl_text_free(&options);
    ocl_text_free(&rewritten);
    return status;
}
