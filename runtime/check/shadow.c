#include "runtime/check/shadow.h"

#include "runtime/base/error.h"
#include "runtime/check/kept.h"
#include "runtime/check/omission.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/reduction.h"

enum { LEAST_SWEEP_BYTES = 1 << 20 };

/* Packed. The map's pieces point to it, and may since have been cut or erased. */
struct copy {
    struct copy *next;
    struct shape shape;
    atomic_uint users; /* threads that are comparing or renewing it, outside the lock */
    bool needed;
    /* The task that brought the bytes. */
    const weft_kernel *kernel;
    const char *file;
    uint32_t line;
    struct operand operand;
    unsigned char bytes[];
};

struct shadow {
    pthread_mutex_t lock;
    struct shape_map map;
    struct copy *copies;
    size_t bytes, sweep_at;
    size_t live;
    /* With either of these, a running task may be writing bytes that have no copy. */
    size_t indirect_writers;
    bool forgot_live;
    /* Nor may their targets have one, since a member forgets it, and may run beside an earlier combiner. */
    VECTOR(const struct watch *) combiners;
};

struct shadow *shadow_create(void)
{
    struct shadow *shadow = malloc(sizeof *shadow);
    if (shadow) *shadow = (struct shadow){.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!shadow) omission_report_no_memory();
    return shadow;
}

static void sweep(struct shadow *shadow)
{
    for (size_t i = 0; i < map_count(&shadow->map); i++)
        ((struct copy *)map_piece(&shadow->map, i)->value)->needed = true;
    shadow->bytes = 0;
    for (struct copy **link = &shadow->copies, *copy; (copy = *link);) {
        if (copy->needed || load_acquire(&copy->users)) {
            copy->needed = false;
            shadow->bytes += sizeof *copy + shape_bytes(&copy->shape);
            link = &copy->next;
        } else {
            *link = copy->next;
            free(copy);
        }
    }
    shadow->sweep_at = 2 * shadow->bytes;
}

static void forget_all(struct shadow *shadow)
{
    map_free(&shadow->map);
    shadow->forgot_live = shadow->live > 0;
    sweep(shadow);
}

static void give_up(struct shadow *shadow)
{
    omission_report_no_memory();
    forget_all(shadow);
}

static void forget_all_but_kept(struct shadow *shadow)
{
    for (size_t i = map_count(&shadow->map); i-- > 0;) {
        struct piece *piece = map_piece(&shadow->map, i);
        if (!kept_range_at(piece->entry.shape.base).run) map_remove(&shadow->map, piece);
    }
    shadow->forgot_live = shadow->live > 0;
    sweep(shadow);
}

void shadow_free(struct shadow *shadow)
{
    if (!shadow) return;
    forget_all(shadow);
    vector_free(&shadow->combiners);
    free(shadow);
}

static unsigned char *copy_at(struct copy *copy, uintptr_t address)
{
    const struct shape *shape = &copy->shape;
    size_t offset = address - shape->base, plane = 0, row = 0;
    if (shape->planes > 1) plane = offset / shape->plane_pitch;
    offset -= plane * shape->plane_pitch;
    if (shape->rows > 1) row = offset / shape->row_pitch;
    return copy->bytes + (plane * shape->rows + row) * shape->run + offset - row * shape->row_pitch;
}

static void copy_renew(struct copy *copy, const struct shape *part)
{
    FOR_EACH_RUN (at, part) memcpy(copy_at(copy, at), (const void *)at, part->run);
}

/* The address of the first byte that has changed, or 0. */
static uintptr_t copy_compare(struct copy *copy, const struct shape *part)
{
    FOR_EACH_RUN (at, part) {
        size_t same = bytes_mismatch(copy_at(copy, at), (const void *)at, part->run);
        if (same < part->run) return at + same;
    }
    return 0;
}

/* Under the lock. */
static void adopt(struct shadow *shadow, const struct watch *watch, const struct operand *operand)
{
    struct shape_map *map = &shadow->map;
    bool ok = map_cover(map, &operand->shape, 0);
    for (size_t i = 0; ok && i < map->carved.count; i++) {
        struct piece *piece = map->carved.at[i];
        if (piece->value) continue;
        size_t bytes = sizeof(struct copy) + shape_bytes(&piece->entry.shape);
        struct copy *copy = malloc(bytes);
        if (!(ok = copy != NULL)) break;
        *copy = (struct copy){.next = shadow->copies,
                              .shape = piece->entry.shape,
                              .kernel = watch->task->kernel,
                              .file = watch->task->file,
                              .line = watch->task->line,
                              .operand = *operand};
        copy_renew(copy, &copy->shape);
        shadow->copies = copy;
        shadow->bytes += bytes;
        piece->value = (uintptr_t)copy;
    }
    if (!ok) give_up(shadow);
    if (shadow->bytes > shadow->sweep_at + LEAST_SWEEP_BYTES) sweep(shadow);
}

static bool is_being_combined(const struct shadow *shadow, const struct shape *shape)
{
    for (size_t i = 0; i < shadow->combiners.count; i++)
        if (shape_overlaps(&shadow->combiners.at[i]->operands[0].shape, shape)) return true;
    return false;
}

static void adopt_all(struct shadow *shadow, const struct watch *watch, bool is_starting)
{
    FOR_EACH_OPERAND (operand, watch)
        if (operand_is_direct(operand) && !(watch->task->flags & TASK_DISCARDS) &&
            (is_starting || !is_being_combined(shadow, &operand->shape)))
            adopt(shadow, watch, operand);
}

struct part {
    struct shape shape;
    struct copy *copy;
};

/* Renews the copies of these bytes, or else compares them and returns what copy_compare does. The graph keeps
 * writers away meanwhile. If `owner` is given, a change also sets it to its copy's head. */
static uintptr_t visit(struct shadow *shadow, const struct shape *shape, bool renew, struct copy *owner)
{
    VECTOR(struct part) parts = {0};
    struct shape_map *map = &shadow->map;
    pthread_mutex_lock(&shadow->lock);
    if (!map_carve(map, shape) || !vector_reserve(&parts, map->carved.count)) give_up(shadow);
    for (size_t i = 0; parts.at && i < map->carved.count; i++) {
        struct part part = {map->carved.at[i]->entry.shape, (struct copy *)map->carved.at[i]->value};
        atomic_fetch_add(&part.copy->users, 1);
        vector_push_reserved(&parts, part);
    }
    pthread_mutex_unlock(&shadow->lock);

    uintptr_t changed = 0;
    for (size_t i = 0; i < parts.count; i++) {
        struct copy *copy = parts.at[i].copy;
        if (renew) {
            copy_renew(copy, &parts.at[i].shape);
        } else if (!changed && (changed = copy_compare(copy, &parts.at[i].shape)) && owner) {
            *owner = (struct copy){
                .kernel = copy->kernel, .file = copy->file, .line = copy->line, .operand = copy->operand};
        }
        atomic_fetch_sub(&copy->users, 1);
    }
    vector_free(&parts);
    return changed;
}

void shadow_forget(struct shadow *shadow, const struct shape *shape)
{
    if (!shadow || shape->run == 0) return;
    pthread_mutex_lock(&shadow->lock);
    if (!map_erase(&shadow->map, shape)) give_up(shadow);
    pthread_mutex_unlock(&shadow->lock);
}

static bool writes_indirectly(const struct watch *watch)
{
    FOR_EACH_OPERAND (operand, watch)
        if (operand_writes(operand) && operand->item.tag.after) return true;
    return false;
}

void shadow_admit(struct shadow *shadow, const struct watch *watch)
{
    if (!shadow) return;
    pthread_mutex_lock(&shadow->lock);
    if (shadow->live++ == 0) shadow->forgot_live = false;
    if (watch->task->kernel == &reduction_combiner && !vector_push(&shadow->combiners, watch))
        give_up(shadow);
    if (!shadow->forgot_live && !shadow->indirect_writers) adopt_all(shadow, watch, false);
    shadow->indirect_writers += writes_indirectly(watch);
    pthread_mutex_unlock(&shadow->lock);
}

static struct phrase place_of(const struct operand *operand, uintptr_t address)
{
    return operand_place(operand, (ptrdiff_t)(address - operand->shape.base));
}

static const char *advice_for(uintptr_t address)
{
    return kept_range_at(address).run
               ? "; a distributed array may be changed only after weft_array_wait with WEFT_INOUT"
               : "";
}

bool shadow_start(struct shadow *shadow, const struct watch *watch)
{
    if (!shadow) return true;
    FOR_EACH_OPERAND (operand, watch) {
        uintptr_t changed = operand_is_direct(operand) ? visit(shadow, &operand->shape, false, NULL) : 0;
        if (!changed) continue;
        shadow_forget(shadow, &operand->shape);
        error_describe(
            "%s was changed while it belonged to the runtime, before this task ran: by the host, or "
            "by a task that did not declare it%s",
            place_of(operand, changed).text, advice_for(changed));
        return false;
    }
    pthread_mutex_lock(&shadow->lock);
    adopt_all(shadow, watch, true);
    pthread_mutex_unlock(&shadow->lock);
    return true;
}

static bool inputs_are_intact(struct shadow *shadow, const struct watch *watch)
{
    FOR_EACH_OPERAND (operand, watch) {
        if (!operand_is_direct(operand) || operand_writes(operand)) continue;
        uintptr_t changed = visit(shadow, &operand->shape, false, NULL);
        if (!changed) continue;
        shadow_forget(shadow, &operand->shape);
        error_describe(
            "%s changed while the task ran: it writes to an input, or other code changed bytes that "
            "belonged to the runtime",
            place_of(operand, changed).text);
        return false;
    }
    return true;
}

/* Writes come first, since they may overlap the task's inputs. */
bool shadow_finish(struct shadow *shadow, const struct watch *watch)
{
    if (!shadow) return true;
    FOR_EACH_OPERAND (operand, watch) {
        if (!operand_writes(operand)) continue;
        if (operand_is_direct(operand) && !(watch->task->flags & TASK_DISCARDS)) {
            visit(shadow, &operand->shape, true, NULL);
        } else {
            shadow_forget(shadow, &operand->shape);
        }
    }
    bool intact = watch->state == WATCH_WAITING || inputs_are_intact(shadow, watch);
    pthread_mutex_lock(&shadow->lock);
    shadow->live--;
    for (size_t i = 0; watch->task->kernel == &reduction_combiner && i < shadow->combiners.count; i++)
        if (shadow->combiners.at[i] == watch)
            shadow->combiners.at[i] = shadow->combiners.at[--shadow->combiners.count];
    shadow->indirect_writers -= writes_indirectly(watch);
    pthread_mutex_unlock(&shadow->lock);
    return intact;
}

static void describe_change(const struct copy *owner, uintptr_t address)
{
    error_describe(
        "%s was changed while it belonged to the runtime, before a wait handed it back: by the host, "
        "or by a task that did not declare it%s",
        place_of(&owner->operand, address).text, advice_for(address));
    failure_name_task(owner->kernel, owner->file, owner->line, "failed");
}

bool shadow_inspect(struct shadow *shadow, const struct shape *shape)
{
    struct copy owner;
    uintptr_t changed = shadow ? visit(shadow, shape, false, &owner) : 0;
    if (!changed) return true;
    shadow_forget(shadow, shape);
    describe_change(&owner, changed);
    return false;
}

bool shadow_hand_back(struct shadow *shadow)
{
    if (!shadow) return true;
    uintptr_t changed = 0;
    pthread_mutex_lock(&shadow->lock);
    for (size_t i = 0; !shadow->live && !changed && i < map_count(&shadow->map); i++) {
        const struct piece *piece = map_piece(&shadow->map, i);
        struct copy *copy = (struct copy *)piece->value;
        if ((changed = copy_compare(copy, &piece->entry.shape))) describe_change(copy, changed);
    }
    (changed ? forget_all : forget_all_but_kept)(shadow);
    pthread_mutex_unlock(&shadow->lock);
    return !changed;
}

bool shadow_holds(struct shadow *shadow, const struct shape *shape)
{
    if (!shadow) return false;
    pthread_mutex_lock(&shadow->lock);
    bool holds = map_search(&shadow->map, shape) > 0;
    if (holds) {
        const struct copy *copy = (const struct copy *)map_hit(&shadow->map, 0)->value;
        error_describe("%s", operand_name(&copy->operand).text);
        failure_name_task(copy->kernel, copy->file, copy->line, "has them");
    }
    pthread_mutex_unlock(&shadow->lock);
    return holds;
}
