#include "runtime/check/rehearsal.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/check/agreement.h"
#include "runtime/check/omission.h"
#include "runtime/check/sampling.h"
#include "runtime/check/sandbox.h"
#include "runtime/check/trial.h"
#include "runtime/graph/failure.h"
#include "runtime/model/kernels.h"
#include <errno.h>
#include <stdio.h>

enum { MOST_ARGUMENTS = 3 * MOST_STAGED_OPERANDS };

static const char results_vary[] = "its results vary from run to run";

/* Opens the stage if the task is to be rehearsed, and can be. This comes before a sandbox's fork, which may
 * leave some of the bytes behind. */
static bool stage_prepare(struct stage *stage, const struct watch *watch, enum sample sample)
{
    if (!stage_plan(stage, watch)) {
        omission_report(watch, watch->count > MOST_STAGED_OPERANDS
                                   ? "it has over 64 arguments, too many to rehearse"
                                   : "its regions span over 256 MiB, too much to rehearse");
        return false;
    }
    enum sampling_choice choice = stage->size ? sampling_choose(watch, sample) : SAMPLING_SKIP_REPEAT;
    if (choice == SAMPLING_SKIP_NEW_KIND)
        omission_report(watch, "its tasks have too many sizes to rehearse each; WEFT_CHECK=all does");
    if (choice != SAMPLING_REHEARSE) return false;
    if (stage_open(stage)) return true;

    if (errno == ENOMEM) {
        omission_report_no_memory();
    } else if (errno != EFAULT && sample == SAMPLE_ON_HOST) {
        omission_report_no_sandbox();
    } else {
        omission_report(watch, "the system would not copy its bytes for a rehearsal");
    }
    return false;
}

/* ---- The CPU version, in a sandbox ---- */

struct verdict {
    bool valid;           /* the finding and the result can be trusted */
    const char *omission; /* why the rehearsal came to nothing, or NULL; written last */
    struct finding finding;
    unsigned char result[]; /* the image, if it was asked for */
};

struct host_trial {
    struct trial trial;
    struct verdict *verdict;
    bool wants_result;
    const char *stop_reason; /* of the last run */
};

static size_t count_arguments(const struct watch *watch)
{
    const struct operand *last = &watch->operands[watch->count - 1];
    return last->arg + (item_is_access(&last->item) ? item_access_places(&last->item) : 1);
}

/* With `in_place`, only workspaces and the copies of reductions are in the image. */
static const char *host_call(const struct stage *stage, unsigned char *image, bool in_place)
{
    const struct watch *watch = stage->watch;
    void *arg[MOST_ARGUMENTS];
    memcpy(arg, watch->task->arg, count_arguments(watch) * sizeof *arg);
    for (size_t i = 0; i < watch->count; i++)
        if (stage->offsets[i] && !(in_place && operand_is_direct(&watch->operands[i])))
            arg[watch->operands[i].arg] = image + stage->offsets[i];
    return sandbox_call(watch->task->kernel->cpu, arg);
}

static bool host_run(struct trial *trial, unsigned char *image)
{
    struct host_trial *self = container_of(trial, struct host_trial, trial);
    return !(self->stop_reason = host_call(trial->stage, image, false));
}

/* A kernel may depend on where its bytes are: it may reach them through a global, or compare or store
 * pointers. So a trial counts only if the same results come out at the real addresses. */
static bool is_same_in_place(const struct stage *stage)
{
    const struct watch *watch = stage->watch;
    unsigned char *image = memcpy(stage->images[IMAGE_FIRST_TRY], stage->images[IMAGE_INPUT], stage->size);
    stage_restore_unforked(stage);
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1 && host_call(stage, image, true)) return false;
        for (size_t i = 0; i < watch->count; i++) {
            const struct operand *operand = &watch->operands[i];
            if (!stage->offsets[i] || operand_is_workspace(operand)) continue;
            struct shape box = stage_box(stage, i);
            uintptr_t shift = operand_is_direct(operand) ? operand->shape.base - box.base : (uintptr_t)image;
            FOR_EACH_RUN (at, &box) {
                const unsigned char *expected = stage->images[pass ? IMAGE_RESULT : IMAGE_INPUT] + at;
                if (memcmp((void *)(shift + at), expected, box.run) == 0) continue;
                if (pass == 1) return false;
                memcpy((void *)(shift + at), expected, box.run);
            }
        }
    }
    return true;
}

/* Returns the omission. */
static const char *host_judge(struct host_trial *self)
{
    struct stage *stage = self->trial.stage;
    struct verdict *verdict = self->verdict;
    if (!trial_hold(&self->trial, &verdict->finding)) return self->stop_reason;
    if (verdict->finding.inconclusive) return results_vary;
    if (!verdict->finding.text[0] && !self->wants_result) return NULL;
    if (self->wants_result) memcpy(verdict->result, stage->images[IMAGE_RESULT], stage->size);
    verdict->omission = "its bytes are read-only in a rehearsal, as memory shared between processes is";
    verdict->valid = is_same_in_place(stage);
    return verdict->valid
               ? NULL
               : "its CPU version depends on its addresses, or writes memory shared between processes";
}

static void host_main(void *data)
{
    struct host_trial *self = data;
    watch_intercepts = true;
    weft_checks_arguments_ = false;
    self->verdict->omission = host_judge(self);
}

static size_t verdict_bytes(const struct stage *stage, bool with_result)
{
    return sizeof(struct verdict) + (with_result ? stage->size : 0);
}

/* NULL if memory ran out. */
static struct verdict *verdict_create(const struct stage *stage, bool with_result)
{
    struct verdict *verdict = sandbox_share(verdict_bytes(stage, with_result));
    if (!verdict) omission_report_no_memory();
    return verdict;
}

static void try_on_host(struct stage *stage, struct verdict *verdict, bool wants_result)
{
    struct host_trial self = {.trial = {stage, host_run}, .verdict = verdict, .wants_result = wants_result};
    verdict->omission = "the copy of the process that rehearsed it died";
    enum sandbox_end end = sandbox_run(host_main, &self, verdict, verdict_bytes(stage, wants_result));
    if (end == SANDBOX_REFUSED) {
        omission_report_no_sandbox();
    } else if (verdict->omission) {
        omission_report(stage->watch, end == SANDBOX_TIMED_OUT
                                          ? "a rehearsal of its CPU version took over 2 s"
                                          : verdict->omission);
    } else if (verdict->finding.text[0]) {
        failure_set(stage->watch->task, error_set(WEFT_ECHECK, "its CPU version %s", verdict->finding.text));
    }
}

void rehearsal_on_host(struct watch *watch)
{
    struct stage stage;
    uint64_t start = clock_system_ns();
    if (!stage_prepare(&stage, watch, SAMPLE_ON_HOST)) return;
    struct verdict *verdict = verdict_create(&stage, false);
    if (verdict) try_on_host(&stage, verdict, false);
    sandbox_unshare(verdict, verdict_bytes(&stage, false));
    stage_close(&stage);
    sampling_charge(clock_system_ns() - start);
}

/* ---- A device's versions, on a buffer of their own ---- */

struct device_trial {
    struct trial trial;
    struct space *space;
    void *buffer;
    weft_launch launch;
    weft_argument arguments[MOST_ARGUMENTS];
};

static bool device_run(struct trial *trial, unsigned char *image)
{
    struct device_trial *self = container_of(trial, struct device_trial, trial);
    struct port *port = &self->space->port;
    weft_copy_end host = {.offset = (uintptr_t)image}, device = {.buffer = self->buffer};
    struct batch batch;
    if (port->lost) return false;
    batch_open(port, &batch, NULL);
    bool ok = port_copy(port, &batch, &(weft_copy){device, host, trial->stage->size, 1, 1}) == 0 &&
              port_launch(port, &batch, &self->launch) == 0 &&
              port_copy(port, &batch, &(weft_copy){host, device, trial->stage->size, 1, 1}) == 0;
    batch_close(port, &batch);
    if (!ok) port_probe(port);
    for (struct spin spin = {0}; batch.outstanding;) space_idle(self->space, &spin);
    return ok && !batch.abandoned && !(trial->stage->watch->task->flags & TASK_FAILED);
}

static bool device_prepare(struct device_trial *self, const weft_launch *launch, int version)
{
    const struct stage *stage = self->trial.stage;
    struct port *port = &self->space->port;
    self->launch = *launch;
    self->launch.version = version;
    self->launch.arguments =
        memcpy(self->arguments, launch->arguments, launch->count * sizeof(weft_argument));
    if (port->lost || port->backend->prepare(port->device, &self->launch) ||
        self->launch.version != version || self->launch.empty)
        return false;
    for (size_t i = 0; i < stage->watch->count; i++) {
        weft_argument *argument = &self->arguments[stage->watch->operands[i].arg];
        if (!stage->offsets[i] || argument->kind != WEFT_ARGUMENT_BUFFER) continue;
        struct shape box = stage_box(stage, i);
        argument->buffer = self->buffer;
        argument->offset = box.base;
        argument->extent = shape_end(&box) - box.base;
    }
    return true;
}

static struct phrase version_name(const weft_kernel *kernel, int version)
{
    struct phrase name = {"its device version"};
    if (kernel_device_versions(kernel) > 1)
        snprintf(name.text, sizeof name.text, "its device version %d", version);
    return name;
}

/* Each is compared with the first that gave a result. */
static void try_versions(struct device_trial *self, const weft_launch *launch, struct verdict *first)
{
    struct stage *stage = self->trial.stage;
    struct task *task = stage->watch->task;
    struct phrase first_name = {"its CPU version"};
    struct finding finding;
    for (int i = 0; i < (int)kernel_device_versions(task->kernel) && !(task->flags & TASK_FAILED); i++) {
        if (!device_prepare(self, launch, i)) continue;
        if (!trial_hold(&self->trial, &finding)) {
            if (!(task->flags & TASK_FAILED))
                omission_report(stage->watch, "the device could not rehearse it");
            continue;
        }
        if (finding.inconclusive) omission_report(stage->watch, results_vary);
        struct phrase name = version_name(task->kernel, i);
        if (finding.text[0]) {
            failure_set(task, error_set(WEFT_ECHECK, "%s %s", name.text, finding.text));
        } else if (!first->valid) {
            memcpy(first->result, stage->images[IMAGE_RESULT], stage->size);
            first->valid = true;
            first_name = name;
        } else if (!agreement_holds(stage, first->result, stage->images[IMAGE_RESULT], &finding)) {
            failure_set(task, error_set(WEFT_ECHECK, "%s and %s disagree beyond rounding: %s",
                                        first_name.text, name.text, finding.text));
        } else if (!agreement_is_complete(stage, first->result, stage->images[IMAGE_RESULT])) {
            omission_report(stage->watch, "its versions differ in struct, char or long double elements, "
                                          "where rounding cannot be judged");
        }
    }
}

void rehearsal_on_device(struct watch *watch, struct space *space, const weft_launch *launch)
{
    struct stage stage;
    struct device_trial self = {.trial = {&stage, device_run}, .space = space};
    struct port *port = &space->port;
    uint64_t start = clock_system_ns();
    if (!stage_prepare(&stage, watch, SAMPLE_ON_DEVICE)) return;
    struct verdict *first = verdict_create(&stage, true);
    if (first && watch->task->kernel->cpu) try_on_host(&stage, first, true);
    if (first && stage.size <= space->largest_buffer &&
        port->backend->allocate(port->device, stage.size, &self.buffer) == 0) {
        try_versions(&self, launch, first);
        port->backend->release(port->device, self.buffer, stage.size);
    } else if (first) {
        omission_report(watch, "the device has no room for a rehearsal");
    }
    sandbox_unshare(first, verdict_bytes(&stage, true));
    stage_close(&stage);
    sampling_charge(clock_system_ns() - start);
}
