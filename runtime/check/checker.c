#include "runtime/check/checker.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/check/containment.h"
#include "runtime/check/kept.h"
#include "runtime/check/omission.h"
#include "runtime/check/rehearsal.h"
#include "runtime/check/sampling.h"
#include "runtime/check/shadow.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/reduction.h"

enum { SHUFFLED_PRIORITIES = 1 << 20 };

bool checker_is_on;
int weft_checks_arguments_;

static struct shadow *top_shadow;
static uint64_t top_children;
static uint32_t seed;

void checker_setup(const struct settings *settings)
{
    weft_checks_arguments_ = checker_is_on = settings->check != CHECK_OFF;
    top_shadow = NULL;
    top_children = 0;
    if (!checker_is_on) return;
    omissions_setup();
    top_shadow = shadow_create();
    sampling_setup(settings->check == CHECK_ALL);
    seed =
        settings->check_seed ? settings->check_seed : (uint32_t)(hash_add(0, clock_system_ns()) % 999999) + 1;
    error_log("checking; WEFT_CHECK_SEED=%u repeats this shuffle%s", seed,
              settings->check == CHECK_ALL ? "" : ", and WEFT_CHECK=all rehearses every task");
}

void checker_stop(void)
{
    shadow_free(top_shadow);
    top_shadow = NULL;
}

static struct shadow *shadow_under(const struct watch *parent)
{
    return parent ? parent->shadow : top_shadow;
}

/* The runtime's own tasks do what they should, and a release may free its bytes. */
static bool is_builtin(const struct task *task)
{
    return task->flags & TASK_UNSKIPPABLE;
}

void checker_attach(struct watch *watch)
{
    struct task *task = watch->task;
    struct watch *parent = watch->parent;
    uint64_t family = parent ? (uint64_t)parent->task->job.priority : 0;
    uint64_t order = parent ? parent->children++ : top_children++;
    if (!watch->is_deferred)
        task->job.priority = 1 + (int32_t)(hash_add(hash_add(seed, family), order) % SHUFFLED_PRIORITIES);
    if (parent && !parent->shadow && !parent->shares) parent->shadow = shadow_create();
    if (parent && task->kernel != &reduction_combiner &&
        !containment_admit(watch, shadow_under(parent->parent)))
        failure_set(task, WEFT_ECHECK);
    shadow_admit(shadow_under(parent), watch);

    /* Versions are compared on a device's thread, so the first task of a kind goes to one. */
    uint32_t devices = task->job.places & ~WEFT_PLACE_CPU;
    if (!devices || !sampling_is_first(watch, SAMPLE_STEERED)) return;
    watch->places = task->job.places;
    task->job.places = devices;
}

void checker_discard(const struct watch *parent, const struct shape *shape)
{
    for (; parent; parent = parent->parent) shadow_forget(parent->shadow, shape);
    shadow_forget(top_shadow, shape);
}

void checker_start(struct watch *watch)
{
    struct task *task = watch->task;
    if (task->flags & TASK_DISCARDS) {
        checker_discard(watch->parent, &watch->operands[0].shape);
    } else if (!shadow_start(shadow_under(watch->parent), watch) && !is_builtin(task)) {
        failure_set(task, WEFT_ECHECK);
    }
}

void checker_rehearse(struct watch *watch)
{
    if (!is_builtin(watch->task) && !(watch->task->flags & TASK_FAILED)) rehearsal_on_host(watch);
}

void checker_return(struct watch *watch)
{
    if (!containment_end(watch)) failure_set(watch->task, WEFT_ECHECK);
}

void checker_finish(struct watch *watch)
{
    if (!shadow_finish(shadow_under(watch->parent), watch)) failure_set(watch->task, WEFT_ECHECK);
    shadow_free(watch->shadow);
}

int checker_hand_back(struct watch *parent)
{
    if (parent) containment_settle(parent, NULL);
    return shadow_hand_back(shadow_under(parent)) ? 0 : WEFT_ECHECK;
}

int checker_hand_back_access(struct watch *parent, const struct operand *access)
{
    if (parent) containment_settle(parent, &access->shape);
    if (access->item.tag.after) return 0;
    bool intact = shadow_inspect(shadow_under(parent), &access->shape);
    /* Part of a kept range stays kept. */
    if (operand_writes(access) && shape_bytes(&access->shape) >= kept_range_at(access->shape.base).run)
        shadow_forget(shadow_under(parent), &access->shape);
    return intact ? 0 : WEFT_ECHECK;
}

/* An access may be read as several of its elements, and a struct or an array through its first member. */
static bool read_fits(const struct operand *operand, size_t size)
{
    const weft_item *item = &operand->item;
    if (item->tag.kind == WEFT_ITEM_VALUE) return size == item->size;
    if (operand_is_workspace(operand) || !operand_has_bytes(operand)) return true;
    return size <= shape_end(&operand->shape) - operand->shape.base &&
           (!operand_is_scalar(operand) || size % item->size == 0);
}

void checker_read_argument(struct watch *watch, const void *place, size_t size)
{
    struct task *task = watch->task;
    const struct operand *misfit = NULL;
    size_t misfit_arg = 0;
    FOR_EACH_OPERAND (operand, watch) {
        size_t places = item_is_access(&operand->item) ? item_access_places(&operand->item) : 1;
        for (size_t i = 0; i < places; i++) {
            if (task->arg[operand->arg + i] != place) continue;
            if (i ? size == sizeof(size_t) : read_fits(operand, size)) return;
            misfit = operand;
            misfit_arg = operand->arg + i;
        }
    }
    if (!misfit) return;
    SHIELD(SHIELD_ALL);
    const char *what = misfit->item.tag.kind == WEFT_ITEM_VALUE ? "a value"
                       : misfit_arg != misfit->arg              ? "a pitch"
                                                                : "an access with elements";
    failure_set(task,
                error_set(WEFT_ECHECK, "weft_arg reads %zu bytes of argument %zu, which is %s of %zu bytes",
                          size, misfit_arg, what,
                          misfit_arg != misfit->arg ? sizeof(size_t) : misfit->item.size));
}
