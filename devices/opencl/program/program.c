#include "program.h"

#include "../preserve.h"

#include "../queue.h"
#include "build.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ocl_program {
    struct ocl_program *next;
    ocl_source source;
    ocl_build build;
    char *failure; /* why the source does not build */
    ocl_entry *entries;
} ocl_program;

/* Takes the source over. */
static ocl_program *program_intern(ocl_device *device, ocl_source *source)
{
    ocl_program *program = device->programs;
    while (program && !(ocl_text_equal(&program->source.text, &source->text) &&
                        ocl_text_equal(&program->source.options, &source->options)))
        program = program->next;
    if (!program && (program = malloc(sizeof *program))) {
        *program = (ocl_program){.next = device->programs, .source = *source};
        return device->programs = program;
    }
    ocl_source_free(source);
    return program;
}

static int program_build(ocl_device *device, ocl_program *program)
{
    if (program->build.handle) return WEFT_OK;
    if (program->failure) return ocl_fail(device, WEFT_EBUILD, "%s", program->failure);
    int status = ocl_queue_flush(device); /* the device can work while the compiler does */
    if (!status) status = OCL_PRESERVING(ocl_build_make(device, &program->source, &program->build));
    if (status == WEFT_EBUILD) program->failure = strdup(ocl_text_string(&device->error));
    return status;
}

static int entry_create(ocl_device *device, ocl_program *program, const ocl_signature *signature,
                        ocl_entry **made)
{
    ocl_entry *entry = calloc(1, sizeof *entry + 2 * signature->count * sizeof(ocl_binding));
    if (!entry) return ocl_fail_memory(device);
    char name[sizeof signature->name + sizeof OCL_WRAPPER_NAME];
    snprintf(name, sizeof name, signature->wrapped ? OCL_WRAPPER_NAME : "%s", signature->name);
    cl_int code;
    entry->handle = clCreateKernel(program->build.handle, name, &code);
    int status = ocl_check(device, "clCreateKernel", code);
    if (!status)
        status =
            OCL_CALL(device, clGetKernelWorkGroupInfo, entry->handle, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                     sizeof entry->largest_group, &entry->largest_group, NULL);
    if (status) {
        if (entry->handle) clReleaseKernel(entry->handle);
        free(entry);
        return status;
    }
    entry->signature = signature;
    entry->parameters = ocl_signature_parameters(&program->build.signatures, signature);
    entry->next = program->entries;
    *made = program->entries = entry;
    return WEFT_OK;
}

static int entry_find(ocl_device *device, ocl_program *program, const char *name, ocl_entry **entry)
{
    for (*entry = program->entries; *entry; *entry = (*entry)->next)
        if (strcmp((*entry)->signature->name, name) == 0) return WEFT_OK;

    const ocl_signature *signatures = OCL_ITEMS(&program->build.signatures.kernels, ocl_signature);
    size_t count = OCL_COUNT(&program->build.signatures.kernels, ocl_signature);
    for (size_t i = 0; i < count; i++)
        if (strcmp(signatures[i].name, name) == 0)
            return entry_create(device, program, &signatures[i], entry);

    ocl_fail(device, 0, "its source has no kernel named \"%s\"", name);
    for (size_t i = 0; i < count; i++)
        ocl_text_print(&device->error, "%s\"%s\"", i ? ", " : "; it has ", signatures[i].name);
    return WEFT_EBUILD;
}

int ocl_programs_find(ocl_device *device, const weft_version *version, ocl_entry **entry)
{
    ocl_source source;
    if (!ocl_source_gather(&source, version->opencl, version->file, version->options)) {
        int error = errno;
        ocl_source_free(&source);
        if (error == ENOMEM) return ocl_fail_memory(device);
        /* WEFT_EBUILD is remembered for good, and these may pass. */
        bool passing = error == EMFILE || error == ENFILE || error == EIO;
        return ocl_fail(device, passing ? WEFT_ESYSTEM : WEFT_EBUILD, "its file \"%s\" cannot be read: %s",
                        version->file, strerror(error));
    }
    ocl_program *program = program_intern(device, &source);
    if (!program) return ocl_fail_memory(device);
    int status = program_build(device, program);
    return status ? status : entry_find(device, program, version->name, entry);
}

void ocl_programs_close(ocl_device *device)
{
    for (ocl_program *program; (program = device->programs); free(program)) {
        device->programs = program->next;
        for (ocl_entry *entry; (entry = program->entries); free(entry)) {
            program->entries = entry->next;
            clReleaseKernel(entry->handle);
        }
        ocl_build_free(&program->build);
        ocl_source_free(&program->source);
        free(program->failure);
    }
}
