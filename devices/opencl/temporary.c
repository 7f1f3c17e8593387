#include "temporary.h"

#include "copy.h"

typedef struct span {
    size_t start, end;
} span;

static span span_of(const weft_argument *argument)
{
    size_t rest = ((const ocl_buffer *)argument->buffer)->size - argument->offset;
    return (span){argument->offset,
                  argument->offset + (argument->extent ? ocl_least(argument->extent, rest) : rest)};
}

static bool argument_meets(const weft_argument *argument, const void *buffer, span s)
{
    if (argument->kind != WEFT_ARGUMENT_BUFFER || argument->buffer != buffer) return false;
    return span_of(argument).start < s.end && s.start < span_of(argument).end;
}

/* Widens the span over all the arguments that overlap it, and returns whether any of them writes. */
static bool span_widen(const weft_launch *launch, const void *buffer, span *s)
{
    bool writes = false;
    for (span before = {0, 0}; before.start != s->start || before.end != s->end;) {
        before = *s;
        for (size_t i = 0; i < launch->count; i++) {
            if (!argument_meets(&launch->arguments[i], buffer, *s)) continue;
            span other = span_of(&launch->arguments[i]);
            *s = (span){ocl_least(s->start, other.start), other.end > s->end ? other.end : s->end};
            writes |= launch->arguments[i].writes;
        }
    }
    return writes;
}

static int run_copy(ocl_device *device, void *to, size_t to_offset, void *from, span s)
{
    weft_copy copy = {{to, to_offset, 0, 0}, {from, s.start, 0, 0}, s.end - s.start, 1, 1};
    return ocl_copy_within(device, &copy);
}

/* Arguments that may alias a write move together, so that they still do. */
static int temporary_fill(ocl_device *device, const weft_launch *launch, size_t index, weft_argument *moved)
{
    void *buffer = launch->arguments[index].buffer;
    span own = span_of(&launch->arguments[index]), s = own;
    bool together = span_widen(launch, buffer, &s);
    if (!together) s = own;

    ocl_buffer *temporary;
    int status = ocl_buffer_allocate(device, s.end - s.start, &temporary);
    if (status) return status;
    for (size_t i = 0; i < launch->count; i++) {
        if (i != index && !(together && argument_meets(&launch->arguments[i], buffer, s))) continue;
        moved[i].buffer = temporary;
        moved[i].offset -= s.start;
    }
    return run_copy(device, temporary, 0, buffer, s);
}

static int argument_refuse(ocl_device *device, size_t index, const weft_argument *argument,
                           const ocl_parameter *parameter)
{
    if (ocl_offset_suits(parameter, argument->offset))
        return ocl_fail(device, WEFT_ELIMIT,
                        "argument %zu (\"%s\") needs %zu bytes of constant memory, and the device allows %zu",
                        index, parameter->name, ((const ocl_buffer *)argument->buffer)->size,
                        device->limits.constant_buffer);
    return ocl_fail(
        device, WEFT_EINVAL, "argument %zu (\"%s\") starts %zu bytes into another that it overlaps, %s",
        index, parameter->name, argument->offset,
        parameter->shifted ? "which is not aligned for its OpenCL type"
                           : "which needs the kernel's parameters to be written out, not made by a macro");
}

int ocl_temporaries_fill(ocl_device *device, const weft_launch *launch, const ocl_entry *entry,
                         weft_argument *moved)
{
    int status = WEFT_OK;
    for (size_t i = 0; !status && i < launch->count; i++) {
        const ocl_parameter *parameter = &entry->parameters[i];
        if (moved[i].buffer == launch->arguments[i].buffer &&
            ocl_temporary_is_needed(device, &moved[i], parameter))
            status = temporary_fill(device, launch, i, moved);
    }
    for (size_t i = 0; !status && i < launch->count; i++)
        if (ocl_temporary_is_needed(device, &moved[i], &entry->parameters[i]))
            status = argument_refuse(device, i, &moved[i], &entry->parameters[i]);
    return status;
}

int ocl_temporaries_write_back(ocl_device *device, const weft_launch *launch, const weft_argument *moved)
{
    int status = WEFT_OK;
    for (size_t i = 0; !status && i < launch->count; i++) {
        const weft_argument *argument = &launch->arguments[i];
        if (moved[i].buffer != argument->buffer && argument->writes)
            status =
                run_copy(device, argument->buffer, argument->offset, moved[i].buffer, span_of(&moved[i]));
    }
    return status;
}

void ocl_temporaries_release(ocl_device *device, const weft_launch *launch, const weft_argument *moved)
{
    for (size_t i = 0; i < launch->count; i++) {
        size_t first = 0;
        while (moved[first].buffer != moved[i].buffer) first++;
        if (first == i && moved[i].buffer != launch->arguments[i].buffer)
            ocl_buffer_release(device, moved[i].buffer);
    }
}
