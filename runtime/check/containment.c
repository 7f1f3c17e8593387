#include "runtime/check/containment.h"

#include "runtime/base/error.h"
#include "runtime/check/omission.h"
#include "runtime/check/shadow.h"
#include "runtime/graph/failure.h"

enum right { RIGHT_TO_READ, RIGHT_TO_WRITE };

/* A child's access that the parent did not declare. */
struct stray {
    const weft_kernel *kernel;
    const char *file;
    uint32_t line;
    struct operand operand;
};

struct containment {
    bool incomplete;           /* memory ran out, so there are no findings */
    struct shape_map rights;   /* of enum right */
    struct shape_map unwaited; /* of indices into `strays` */
    VECTOR(struct stray) strays;
};

static void grant(struct containment *containment, struct shape shape, enum right right)
{
    if (shape.run == 0) return;
    containment->incomplete |= (right == RIGHT_TO_WRITE ? !map_assign(&containment->rights, &shape, right)
                                                        : !map_cover(&containment->rights, &shape, right));
}

static struct containment *containment_create(const struct watch *parent)
{
    struct containment *containment = calloc(1, sizeof *containment);
    if (!containment) return NULL;
    FOR_EACH_OPERAND (operand, parent) {
        grant(containment, operand->shape, operand_writes(operand) ? RIGHT_TO_WRITE : RIGHT_TO_READ);
        /* Values, workspaces and the copy of a reduction last until the children have finished. */
        const weft_item *item = &operand->item;
        if (item_is_access(item) && (item->tag.mode != WEFT_REDUCE || item->tag.after)) continue;
        uintptr_t place = (uintptr_t)parent->task->arg[operand->arg];
        size_t bytes = item_is_access(item) ? operand->shape.run : item->size;
        grant(containment, shape_interval(place, place + bytes), RIGHT_TO_WRITE);
    }
    return containment;
}

static void note_stray(struct containment *containment, const struct task *child,
                       const struct operand *operand)
{
    if (child->flags & TASK_DISCARDS) {
        containment->incomplete |= !map_erase(&containment->unwaited, &operand->shape);
        return;
    }
    struct stray stray = {child->kernel, child->file, child->line, *operand};
    containment->incomplete |=
        !vector_push(&containment->strays, stray) ||
        !map_assign(&containment->unwaited, &operand->shape, containment->strays.count - 1);
}

static bool refuse(const struct watch *child, const struct operand *operand, const char *problem)
{
    const struct task *parent = child->parent->task;
    error_describe("%s %s its parent \"%s\" declared", operand_name(operand).text, problem,
                   parent->kernel->name ? parent->kernel->name : "(unnamed)");
    if (parent->file) error_describe("%s at %s:%u", weft_error(), parent->file, parent->line);
    return false;
}

static bool admit_access(struct containment *containment, const struct watch *child,
                         const struct operand *operand, struct shadow *outer)
{
    struct shape_map *rights = &containment->rights;
    if ((containment->incomplete |= !map_carve(rights, &operand->shape))) return true;
    size_t granted = 0;
    for (size_t i = 0; i < rights->carved.count; i++) {
        granted += shape_bytes(&rights->carved.at[i]->entry.shape);
        if (operand_writes(operand) && rights->carved.at[i]->value == RIGHT_TO_READ)
            return refuse(child, operand, "writes bytes of an input that");
    }
    if (granted == shape_bytes(&operand->shape)) return true;
    if (granted) return refuse(child, operand, "reaches outside the regions that");
    if (!shadow_holds(outer, &operand->shape)) {
        note_stray(containment, child->task, operand);
        return true;
    }
    char *holder = strdup(weft_error());
    refuse(child, operand, "names bytes outside the regions that");
    error_describe("%s, and %s", weft_error(), holder ? holder : "another task has them");
    free(holder);
    return false;
}

bool containment_admit(const struct watch *child, struct shadow *outer)
{
    struct watch *parent = child->parent;
    if (!parent->containment && !(parent->containment = containment_create(parent))) {
        omission_report_no_memory();
        return true;
    }
    FOR_EACH_OPERAND (operand, child)
        if (operand_has_bytes(operand) && !operand->item.tag.after &&
            !admit_access(parent->containment, child, operand, outer))
            return false;
    return true;
}

void containment_settle(struct watch *parent, const struct shape *shape)
{
    struct containment *containment = parent->containment;
    if (!containment) return;
    if (shape) {
        containment->incomplete |= !map_erase(&containment->unwaited, shape);
    } else {
        map_free(&containment->unwaited);
    }
    if (map_count(&containment->unwaited) == 0) containment->strays.count = 0;
}

bool containment_end(struct watch *parent)
{
    struct containment *containment = parent->containment;
    if (!containment) return true;
    if (containment->incomplete) omission_report_no_memory();
    bool sound = containment->incomplete || map_count(&containment->unwaited) == 0;
    if (!sound) {
        const struct stray *stray = &containment->strays.at[map_piece(&containment->unwaited, 0)->value];
        error_describe("%s", operand_name(&stray->operand).text);
        failure_name_task(stray->kernel, stray->file, stray->line, "is outside the regions that it declared");
        error_describe("it returned without waiting, and its child %s", weft_error());
    }
    map_free(&containment->rights);
    map_free(&containment->unwaited);
    vector_free(&containment->strays);
    free(containment);
    parent->containment = NULL;
    return sound;
}
