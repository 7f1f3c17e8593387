#include "runtime/check/rehearsal.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/check/agreement.h"
#include "runtime/check/sampling.h"
#include "runtime/check/sandbox.h"
#include "runtime/check/trial.h"
#include "runtime/graph/failure.h"
#include "runtime/model/kernels.h"
#include <stdio.h>

enum { MOST_ARGUMENTS = 3 * MOST_STAGED_OPERANDS };

/* ---- The CPU version, in a sandbox ---- */

struct verdict {
    bool valid;    /* written last */
    bool unstaged; /* the system would not map or read the bytes */
    struct finding finding;
    unsigned char result[]; /* the image, if it was asked for */
};

struct host_trial {
    struct trial trial;
    struct verdict *verdict;
    bool wants_result;
};

static size_t count_arguments(const struct watch *watch)
{
    const struct operand *last = &watch->operands[watch->count - 1];
    return last->arg + (item_is_access(&last->item) ? item_access_places(&last->item) : 1);
}

/* With `in_place`, only workspaces and the copies of reductions are in the image. */
static bool host_call(const struct stage *stage, unsigned char *image, bool in_place)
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
    return host_call(trial->stage, image, false);
}

/* A kernel may depend on where its bytes are: it may reach them through a global, or compare or store
 * pointers. So a trial counts only if the same results come out at the real addresses. */
static bool is_same_in_place(const struct stage *stage)
{
    const struct watch *watch = stage->watch;
    unsigned char *image = memcpy(stage->images[IMAGE_FIRST_TRY], stage->images[IMAGE_INPUT], stage->size);
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1 && !host_call(stage, image, true)) return false;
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

static void host_main(void *data)
{
    struct host_trial *self = data;
    struct stage *stage = self->trial.stage;
    struct verdict *verdict = self->verdict;
    watch_intercepts = true;
    weft_checks_arguments_ = false;
    verdict->unstaged = !stage_open(stage);
    if (verdict->unstaged || !trial_hold(&self->trial, &verdict->finding)) return;
    if (self->wants_result) memcpy(verdict->result, stage->images[IMAGE_RESULT], stage->size);
    verdict->valid = (verdict->finding.text[0] || self->wants_result) && is_same_in_place(stage);
}

static size_t verdict_bytes(const struct stage *stage, bool with_result)
{
    return sizeof(struct verdict) + (with_result ? stage->size : 0);
}

/* The stage is planned, but need not be open. NULL if memory ran out. */
static struct verdict *try_on_host(struct stage *stage, bool wants_result)
{
    static atomic_bool warned;
    size_t bytes = verdict_bytes(stage, wants_result);
    struct host_trial self = {{stage, host_run}, sandbox_share(bytes), wants_result};
    if ((!self.verdict || !sandbox_run(host_main, &self, self.verdict, bytes) || self.verdict->unstaged) &&
        !atomic_exchange(&warned, true))
        error_log(
            "warning: no sandbox could be started, so WEFT_CHECK leaves out rehearsals of CPU versions");
    if (self.verdict && self.verdict->valid && self.verdict->finding.text[0])
        failure_set(stage->watch->task,
                    error_set(WEFT_ECHECK, "its CPU version %s", self.verdict->finding.text));
    return self.verdict;
}

void rehearsal_on_host(struct watch *watch)
{
    struct stage stage;
    if (!stage_plan(&stage, watch) || !sampling_wants(watch, SAMPLE_ON_HOST)) return;
    uint64_t start = clock_system_ns();
    sandbox_unshare(try_on_host(&stage, false), verdict_bytes(&stage, false));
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
        if (!device_prepare(self, launch, i) || !trial_hold(&self->trial, &finding)) continue;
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
        }
    }
}

void rehearsal_on_device(struct watch *watch, struct space *space, const weft_launch *launch)
{
    struct stage stage;
    struct device_trial self = {.trial = {&stage, device_run}, .space = space};
    struct port *port = &space->port;
    if (!stage_plan(&stage, watch) || stage.size > space->largest_buffer ||
        !sampling_wants(watch, SAMPLE_ON_DEVICE))
        return;
    uint64_t start = clock_system_ns();
    struct verdict *first =
        watch->task->kernel->cpu ? try_on_host(&stage, true) : sandbox_share(verdict_bytes(&stage, true));
    if (first && stage_open(&stage)) {
        if (port->backend->allocate(port->device, stage.size, &self.buffer) == 0) {
            try_versions(&self, launch, first);
            port->backend->release(port->device, self.buffer, stage.size);
        }
        stage_close(&stage);
    }
    sandbox_unshare(first, verdict_bytes(&stage, true));
    sampling_charge(clock_system_ns() - start);
}
