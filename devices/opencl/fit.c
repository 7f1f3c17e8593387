#include "fit.h"

#include <string.h>

enum { SMALL_GROUP_LIMIT = 64 };

static bool value_fits(const weft_argument *argument, const ocl_type *type)
{
    if (!type->size) return true;
    if (argument->size != type->size) return false;
    bool both_scalar = argument->type && type->kind && type->component_size == type->size;
    return !both_scalar || (argument->type == WEFT_TYPE_FLOAT) == (type->kind == WEFT_TYPE_FLOAT);
}

/* A kernel may well see an array as vectors, bytes or integers for atomics, but not in another precision. */
static bool buffer_fits(const weft_argument *argument, const ocl_parameter *parameter)
{
    if (argument->writes && parameter->read_only) return false;
    return argument->type != WEFT_TYPE_FLOAT || parameter->type.kind != WEFT_TYPE_FLOAT ||
           argument->size == parameter->type.component_size;
}

static bool argument_fits(const weft_argument *argument, const ocl_parameter *parameter)
{
    if (argument->kind == WEFT_ARGUMENT_BUFFER)
        return ocl_parameter_is_buffer(parameter) && buffer_fits(argument, parameter);
    if (argument->kind == WEFT_ARGUMENT_LOCAL) return parameter->space == OCL_LOCAL;
    return parameter->space == OCL_VALUE && value_fits(argument, &parameter->type);
}

static void argument_print(ocl_text *out, const weft_argument *argument)
{
    const char *kind = argument->type == WEFT_TYPE_FLOAT ? "floating-point "
                       : argument->type                  ? "integer "
                                                         : "";
    if (argument->kind == WEFT_ARGUMENT_LOCAL)
        ocl_text_print(out, "local memory");
    else if (argument->kind == WEFT_ARGUMENT_VALUE)
        ocl_text_print(out, "a%s %svalue of %zu bytes", *kind == 'i' ? "n" : "", kind, argument->size);
    else if (!argument->size)
        ocl_text_print(out, "a workspace");
    else
        ocl_text_print(out, "an access that %s %selements of %zu bytes",
                       argument->writes ? "writes" : "reads", kind, argument->size);
}

static void parameter_print(ocl_text *out, const ocl_parameter *parameter)
{
    static const char *const spaces[] = {
        [OCL_GLOBAL] = "global ", [OCL_CONSTANT] = "constant ", [OCL_LOCAL] = "local "};
    if (parameter->space == OCL_VALUE || parameter->space == OCL_OPAQUE)
        ocl_text_print(out, "%s %s", parameter->type.name, parameter->name);
    else
        ocl_text_print(out, "%s%s%s *%s", spaces[parameter->space],
                       parameter->read_only && parameter->space != OCL_CONSTANT ? "const " : "",
                       parameter->type.name, parameter->name);
}

static int count_refuse(ocl_device *device, const weft_launch *launch, const ocl_entry *entry)
{
    ocl_fail(device, 0, "the task has %zu argument%s, but the OpenCL kernel takes %zu: %s(", launch->count,
             launch->count == 1 ? "" : "s", entry->signature->count, entry->signature->name);
    for (size_t i = 0; i < entry->signature->count; i++) {
        if (i) ocl_text_print(&device->error, ", ");
        parameter_print(&device->error, &entry->parameters[i]);
    }
    ocl_text_print(&device->error, ")");
    return WEFT_EINVAL;
}

static int argument_refuse(ocl_device *device, const weft_launch *launch, const ocl_entry *entry,
                           size_t index)
{
    const ocl_parameter *parameter = &entry->parameters[index];
    ocl_fail(device, 0, "argument %zu is ", index);
    argument_print(&device->error, &launch->arguments[index]);
    ocl_text_print(&device->error, ", but the OpenCL kernel \"%s\" takes \"", entry->signature->name);
    parameter_print(&device->error, parameter);
    if (parameter->space == OCL_VALUE && parameter->type.size)
        ocl_text_print(&device->error, "\", of %zu bytes", parameter->type.size);
    else
        ocl_text_print(&device->error, "\"");
    return WEFT_EINVAL;
}

int ocl_fit_arguments(ocl_device *device, const weft_launch *launch, const ocl_version *version)
{
    const ocl_entry *entry = version->entry;
    if (launch->count + (version->finish ? OCL_PARTIALS_PARAMETERS : 0) != entry->signature->count)
        return count_refuse(device, launch, entry);
    for (size_t i = 0; i < launch->count; i++)
        if (!argument_fits(&launch->arguments[i], &entry->parameters[i]))
            return argument_refuse(device, launch, entry, i);
    return WEFT_OK;
}

static size_t argument_bytes(const weft_launch *launch, const ocl_entry *entry)
{
    size_t total = 0;
    for (size_t i = 0; i < entry->signature->count; i++) {
        bool is_value = i < launch->count && launch->arguments[i].kind == WEFT_ARGUMENT_VALUE;
        total += is_value ? launch->arguments[i].size : sizeof(cl_ulong);
        if (entry->parameters[i].shifted) total += sizeof(cl_ulong);
    }
    return total;
}

int ocl_fit_memory(ocl_device *device, const weft_launch *launch, const ocl_entry *entry)
{
    size_t arguments = argument_bytes(launch, entry);
    if (arguments > device->limits.argument_bytes)
        return ocl_fail(
            device, WEFT_ELIMIT,
            "its arguments take %zu bytes, and the device allows %zu; pass a large value as an access",
            arguments, device->limits.argument_bytes);
    size_t total = entry->signature->local_bytes;
    for (size_t i = 0; i < launch->count; i++)
        if (launch->arguments[i].kind == WEFT_ARGUMENT_LOCAL &&
            __builtin_add_overflow(total, launch->arguments[i].size, &total))
            total = SIZE_MAX;
    if (total <= device->limits.local_memory) return WEFT_OK;
    return ocl_fail(device, WEFT_ELIMIT, "it needs %zu bytes of local memory, and the device has %zu", total,
                    device->limits.local_memory);
}

static int group_fit(ocl_device *device, const ocl_entry *entry, size_t group[3])
{
    const size_t *required = entry->signature->required_group, *most = device->limits.group;
    if (!group[0]) memcpy(group, required, 3 * sizeof *group);
    if (!group[0]) return WEFT_OK;
    for (int d = 1; d < 3; d++) group[d] += !group[d];
    if (required[0] && memcmp(group, required, 3 * sizeof *group) != 0)
        return ocl_fail(device, WEFT_EINVAL,
                        "its work-group is %zu x %zu x %zu, but the OpenCL kernel requires %zu x %zu x %zu",
                        group[0], group[1], group[2], required[0], required[1], required[2]);
    if (group[0] <= most[0] && group[1] <= most[1] && group[2] <= most[2] &&
        group[0] * group[1] * group[2] <= entry->largest_group)
        return WEFT_OK;
    return ocl_fail(device, WEFT_ELIMIT,
                    "its work-group of %zu x %zu x %zu is too large: the device allows this kernel %zu "
                    "work-items, within %zu x %zu x %zu",
                    group[0], group[1], group[2], entry->largest_group, most[0], most[1], most[2]);
}

/* Halves a generated kernel's work-group until the device allows it. */
static void group_shrink(const ocl_device *device, const ocl_version *version, ocl_geometry *geometry)
{
    size_t room = version->entry->largest_group;
    for (int d = 0; d < 3; d++) {
        size_t asked = geometry->group[d] ? geometry->group[d] : 1, side = asked;
        while (side > 1 && side > ocl_least(room, device->limits.group[d])) side /= 2;
        if (version->needs.keeps_groups) geometry->grid[d] = geometry->grid[d] / asked * side;
        geometry->group[d] = side;
        room /= side;
    }
}

int ocl_fit_geometry(ocl_device *device, const weft_launch *launch, const ocl_version *version,
                     ocl_geometry *geometry)
{
    size_t *grid = geometry->grid, *group = geometry->group;
    geometry->dimensions = launch->dimensions;
    memcpy(grid, launch->grid, sizeof geometry->grid);
    memcpy(group, launch->workgroup, sizeof geometry->group);
    if (version->given.geometry && !ocl_grid_is_empty(grid))
        version->given.geometry(launch->arg, grid, group);
    geometry->empty = ocl_grid_is_empty(grid);
    if (geometry->empty) return WEFT_OK;

    /* PoCL aborts when it is left to choose under a very low limit. */
    if (version->needs.is_generated && !group[0] && version->entry->largest_group < SMALL_GROUP_LIMIT)
        group[0] = ocl_least(grid[0], version->entry->largest_group);
    if (version->needs.is_generated && group[0]) group_shrink(device, version, geometry);
    int status = group_fit(device, version->entry, group);
    for (cl_uint d = 0; !status && d < 3; d++) {
        size_t spare = group[d] && grid[d] % group[d] ? group[d] - grid[d] % group[d] : 0;
        if (grid[d] > device->limits.largest_grid - spare)
            return ocl_fail(device, WEFT_ELIMIT, "its grid of %zu is too large for the device", grid[d]);
        grid[d] += spare;
        if (grid[d] > 1 && d >= geometry->dimensions) geometry->dimensions = d + 1;
    }
    return status;
}
