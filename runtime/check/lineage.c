#include "runtime/check/lineage.h"

#include "runtime/base/error.h"
#include "runtime/check/custody.h"
#include "runtime/check/omission.h"
#include "runtime/graph/failure.h"

enum right { RIGHT_TO_READ, RIGHT_TO_WRITE };

/* A child's access that the parent did not declare. */
struct stray {
    const weft_kernel *kernel;
    const char *file;
    uint32_t line;
    struct operand operand;
};

struct lineage {
    bool incomplete;           /* memory ran out, so there are no findings */
    struct shape_map rights;   /* of enum right */
    struct shape_map unwaited; /* of indices into `strays` */
    VECTOR(struct stray) strays;
};

static void grant(struct lineage *lineage, struct shape shape, enum right right)
{
    if (shape.run == 0) return;
    lineage->incomplete |= (right == RIGHT_TO_WRITE ? !map_assign(&lineage->rights, &shape, right)
                                                    : !map_cover(&lineage->rights, &shape, right));
}

static struct lineage *lineage_create(const struct watch *parent)
{
    struct lineage *lineage = calloc(1, sizeof *lineage);
    if (!lineage) return NULL;
    FOR_EACH_OPERAND (operand, parent) {
        grant(lineage, operand->shape, operand_writes(operand) ? RIGHT_TO_WRITE : RIGHT_TO_READ);
        /* Values, workspaces and the copy of a reduction last until the children have finished. */
        const weft_item *item = &operand->item;
        if (item_is_access(item) && (item->tag.mode != WEFT_REDUCE || item->tag.after)) continue;
        uintptr_t place = (uintptr_t)parent->task->arg[operand->arg];
        size_t bytes = item_is_access(item) ? operand->shape.run : item->size;
        grant(lineage, shape_interval(place, place + bytes), RIGHT_TO_WRITE);
    }
    return lineage;
}

static void note_stray(struct lineage *lineage, const struct task *child, const struct operand *operand)
{
    if (child->flags & TASK_DISCARDS) {
        lineage->incomplete |= !map_erase(&lineage->unwaited, &operand->shape);
        return;
    }
    struct stray stray = {child->kernel, child->file, child->line, *operand};
    lineage->incomplete |= !vector_push(&lineage->strays, stray) ||
                           !map_assign(&lineage->unwaited, &operand->shape, lineage->strays.count - 1);
}

static bool refuse(const struct watch *child, const struct operand *operand, const char *problem)
{
    const struct task *parent = child->parent->task;
    error_describe("%s %s its parent \"%s\" declared", operand_name(operand).text, problem,
                   parent->kernel->name ? parent->kernel->name : "(unnamed)");
    if (parent->file) error_describe("%s at %s:%u", weft_error(), parent->file, parent->line);
    return false;
}

static bool admit_access(struct lineage *lineage, const struct watch *child, const struct operand *operand,
                         struct custody *outer)
{
    struct shape_map *rights = &lineage->rights;
    if ((lineage->incomplete |= !map_carve(rights, &operand->shape))) return true;
    size_t granted = 0;
    for (size_t i = 0; i < rights->carved.count; i++) {
        granted += shape_bytes(&rights->carved.at[i]->entry.shape);
        if (operand_writes(operand) && rights->carved.at[i]->value == RIGHT_TO_READ)
            return refuse(child, operand, "writes bytes of an input that");
    }
    if (granted == shape_bytes(&operand->shape)) return true;
    if (granted) return refuse(child, operand, "reaches outside the regions that");
    if (!custody_holds(outer, &operand->shape)) {
        note_stray(lineage, child->task, operand);
        return true;
    }
    char *holder = strdup(weft_error());
    refuse(child, operand, "names bytes outside the regions that");
    error_describe("%s, and %s", weft_error(), holder ? holder : "another task has them");
    free(holder);
    return false;
}

bool lineage_admit(const struct watch *child, struct custody *outer)
{
    struct watch *parent = child->parent;
    if (!parent->lineage && !(parent->lineage = lineage_create(parent))) {
        omission_report_no_memory();
        return true;
    }
    FOR_EACH_OPERAND (operand, child)
        if (operand_has_bytes(operand) && !operand->item.tag.after &&
            !admit_access(parent->lineage, child, operand, outer))
            return false;
    return true;
}

void lineage_settle(struct watch *parent, const struct shape *shape)
{
    struct lineage *lineage = parent->lineage;
    if (!lineage) return;
    if (shape) {
        lineage->incomplete |= !map_erase(&lineage->unwaited, shape);
    } else {
        map_free(&lineage->unwaited);
    }
    if (map_count(&lineage->unwaited) == 0) lineage->strays.count = 0;
}

bool lineage_end(struct watch *parent)
{
    struct lineage *lineage = parent->lineage;
    if (!lineage) return true;
    if (lineage->incomplete) omission_report_no_memory();
    bool sound = lineage->incomplete || map_count(&lineage->unwaited) == 0;
    if (!sound) {
        const struct stray *stray = &lineage->strays.at[map_piece(&lineage->unwaited, 0)->value];
        error_describe("%s", operand_name(&stray->operand).text);
        failure_name_task(stray->kernel, stray->file, stray->line, "is outside the regions that it declared");
        error_describe("it returned without waiting, and its child %s", weft_error());
    }
    map_free(&lineage->rights);
    map_free(&lineage->unwaited);
    vector_free(&lineage->strays);
    free(lineage);
    parent->lineage = NULL;
    return sound;
}
