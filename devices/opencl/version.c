#include "version.h"

#include "fit.h"

#include <stdlib.h>
#include <string.h>

enum { OWN_VERSIONS = 2 }; /* the kernel's own source and its own `enqueue` */

static size_t version_count(const weft_kernel *kernel)
{
    return OWN_VERSIONS + (kernel->versions ? kernel->version_count : 0);
}

static weft_version version_at(const weft_kernel *kernel, size_t index)
{
    if (index == 0)
        return (weft_version){.opencl = kernel->opencl, .file = kernel->file, .options = kernel->options};
    return index == 1 ? (weft_version){.enqueue = kernel->enqueue} : kernel->versions[index - OWN_VERSIONS];
}

static bool version_has_source(const weft_version *version)
{
    return version->opencl || version->file;
}

static bool version_applies(const weft_version *version, bool has_grid)
{
    return version_has_source(version) ? has_grid : version->enqueue != NULL;
}

bool ocl_versions_support(const weft_kernel *kernel, bool has_grid)
{
    for (size_t i = 0; i < version_count(kernel); i++) {
        weft_version version = version_at(kernel, i);
        if (version_applies(&version, has_grid)) return true;
    }
    return false;
}

static ocl_versions *versions_create(ocl_device *device, const weft_kernel *kernel)
{
    ocl_versions *versions = calloc(1, sizeof *versions + version_count(kernel) * sizeof(ocl_version));
    if (!versions) return NULL;
    for (size_t i = 0; i < version_count(kernel); i++) {
        weft_version given = version_at(kernel, i);
        if (!given.name) given.name = kernel->name ? kernel->name : "";
        if (version_applies(&given, true))
            versions->at[versions->count++] =
                (ocl_version){.given = given, .needs = ocl_needs_read(given.opencl)};
    }
    versions->next = device->versions;
    return device->versions = versions;
}

static int version_build(ocl_device *device, ocl_version *version)
{
    if (version->entry) return WEFT_OK;
    if (version->failure) return ocl_fail(device, WEFT_EBUILD, "%s", version->failure);
    int status = ocl_needs_check(device, &version->needs);
    if (status) return status;

    weft_version built = version->given;
    ocl_text options = {0};
    ocl_text_print(&options, "%s", built.options ? built.options : "");
    ocl_needs_print_options(device, &version->needs, &options);
    built.options = ocl_text_string(&options);
    if (options.failed) status = ocl_fail_memory(device);
    if (!status && version->needs.partial_bytes) {
        weft_version finish = built;
        finish.name = "weft_finish";
        status = ocl_programs_find(device, &finish, &version->finish);
    }
    if (!status) status = ocl_programs_find(device, &built, &version->entry);
    ocl_text_free(&options);
    if (status == WEFT_EBUILD) version->failure = strdup(ocl_text_string(&device->error));
    return status;
}

/* `*unusable` tells a version that this device cannot run from a failure that another would not mend. */
static int version_try(ocl_device *device, ocl_version *version, weft_launch *launch, bool *unusable)
{
    /* A function's commands have no events, so after a loss nothing would show when they leave the host
     * alone. */
    launch->may_borrow = version_has_source(&version->given);
    if (!version_has_source(&version->given)) {
        launch->empty = launch->dimensions && ocl_grid_is_empty(launch->grid);
        return WEFT_OK;
    }
    int status = version_build(device, version);
    *unusable = status == WEFT_EBUILD || status == WEFT_ELIMIT;
    if (!status) status = ocl_fit_arguments(device, launch, version);
    if (status) return status;

    ocl_geometry geometry;
    status = ocl_fit_geometry(device, launch, version, &geometry);
    launch->empty = geometry.empty;
    if (!status && !geometry.empty) status = ocl_fit_memory(device, launch, version->entry);
    *unusable = status != WEFT_OK;
    return status;
}

int ocl_versions_choose(ocl_device *device, weft_launch *launch)
{
    if (!*launch->memo) *launch->memo = versions_create(device, launch->kernel);
    ocl_versions *versions = *launch->memo;
    if (!versions) return ocl_fail_memory(device);

    int blamed = -1;
    bool unusable, is_limited = false;
    /* A version that was asked for only for its speed must not fail a task that another could run. */
    ocl_version *asked =
        launch->version > 0 && launch->version < versions->count ? &versions->at[launch->version] : NULL;
    if (asked && version_applies(&asked->given, launch->dimensions > 0) &&
        version_try(device, asked, launch, &unusable) == WEFT_OK)
        return WEFT_OK;
    for (int i = 0; i < versions->count; i++) {
        ocl_version *version = &versions->at[i];
        if (!version_applies(&version->given, launch->dimensions > 0)) continue;
        if (blamed < 0) blamed = i;
        if (version->failure) continue;
        launch->version = i;
        int status = version_try(device, version, launch, &unusable);
        if (!status || !unusable) return status;
        if (status == WEFT_ELIMIT && !is_limited) blamed = i;
        is_limited |= status == WEFT_ELIMIT;
    }
    if (blamed < 0)
        return ocl_fail(device, WEFT_EINVAL, "%s",
                        versions->count ? "its OpenCL source needs a weft_grid" : "it has no OpenCL version");
    launch->version = blamed;
    return version_try(device, &versions->at[blamed], launch, &unusable);
}

void ocl_versions_close(ocl_device *device)
{
    for (ocl_versions *versions; (versions = device->versions); free(versions)) {
        device->versions = versions->next;
        for (int i = 0; i < versions->count; i++) free(versions->at[i].failure);
    }
}
