/* Target constructs. Their dependences and nowait are this library's, and libgomp does the rest at once. */
#include "runtime/openmp/lending.h"
#include "runtime/openmp/taskgroup.h"
#include "runtime/openmp/team.h"

enum { TARGET_NOWAIT = 1, MAP_FIRSTPRIVATE = 12, MAP_KIND_BITS = 8, ARGUMENT_HAS_VALUE_AFTER = 1 << 7 };

struct target {
    const struct libgomp *libgomp;
    void (*move)(int device, MAP_PARAMETERS, void **depend); /* NULL for a region */
    int device;
    outlined *fn;
    size_t count;
    void **addresses;
    size_t *sizes;
    unsigned short *kinds;
    unsigned flags;
    void **arguments;
};

/* On the host, libgomp runs a region as if it were outside any team, with a pool that ends with it. */
static void target_run(void *data)
{
    const struct target *self = data;
    struct standing before = team_step_aside(self->libgomp);
    if (self->move) {
        self->move(self->device, self->count, self->addresses, self->sizes, self->kinds, self->flags, NULL);
    } else {
        self->libgomp->GOMP_target_ext(self->device, self->fn, self->count, self->addresses, self->sizes,
                                       self->kinds, self->flags, NULL, self->arguments);
    }
    team_step_back(before);
    lending_forget();
}

static size_t arguments_count(void **arguments)
{
    size_t count = 0;
    while (arguments[count]) count += (uintptr_t)arguments[count] & ARGUMENT_HAS_VALUE_AFTER ? 2 : 1;
    return count + 1;
}

/* Lays out a copy, with all that it points to. With no block it only measures. */
struct layout {
    char *block;
    size_t bytes, alignment;
};

static void *layout_add(struct layout *layout, const void *from, size_t bytes, size_t alignment)
{
    size_t offset = size_align(layout->bytes, alignment);
    layout->bytes = offset + bytes;
    layout->alignment = size_max(layout->alignment, alignment);
    return layout->block && bytes ? memcpy(layout->block + offset, from, bytes) : NULL;
}

static void target_lay_out(struct layout *layout, const struct target *from)
{
    struct target measured,
        *to = layout_add(layout, from, sizeof *from, _Alignof(struct target)) ?: &measured;
    to->addresses = layout_add(layout, from->addresses, from->count * sizeof(void *), sizeof(void *));
    to->sizes = layout_add(layout, from->sizes, from->count * sizeof(size_t), sizeof(size_t));
    to->kinds = layout_add(layout, from->kinds, from->count * sizeof(short), sizeof(short));
    if (from->arguments)
        to->arguments = layout_add(layout, from->arguments, arguments_count(from->arguments) * sizeof(void *),
                                   sizeof(void *));
    for (size_t i = 0; i < from->count; i++) {
        if ((from->kinds[i] & ((1 << MAP_KIND_BITS) - 1)) != MAP_FIRSTPRIVATE || !from->addresses[i])
            continue;
        void *copy = layout_add(layout, from->addresses[i], from->sizes[i],
                                (size_t)1 << (from->kinds[i] >> MAP_KIND_BITS));
        if (copy) to->addresses[i] = copy;
    }
}

static void target_copy(void *to, void *from)
{
    target_lay_out(&(struct layout){.block = to}, from);
}

static void target_submit(struct omp_task *creator, struct target *target, void **depend)
{
    if (team.may_cancel && taskgroup_is_cancelled(creator->group)) return;
    if (!(target->flags & TARGET_NOWAIT)) {
        if (depend) task_await_predecessors(creator, depend);
        target_run(target);
        return;
    }
    target->flags &= ~(unsigned)TARGET_NOWAIT;
    struct layout layout = {0};
    target_lay_out(&layout, target);
    task_create(creator, &(struct task_spec){target_run, target, target_copy, layout.bytes, layout.alignment,
                                             depend, .is_internal = true});
}

void GOMP_target_ext(int device, outlined *fn, MAP_PARAMETERS, void **depend, void **arguments)
{
    const struct libgomp *libgomp = team_libgomp_of((const void *)fn);
    struct omp_task *creator = team_task(libgomp);
    if (creator) {
        target_submit(
            creator,
            &(struct target){libgomp, NULL, device, fn, count, addresses, sizes, kinds, flags, arguments},
            depend);
    } else {
        libgomp->GOMP_target_ext(device, fn, count, addresses, sizes, kinds, flags, depend, arguments);
        lending_forget();
    }
}

#define MOVE(name)                                                                                           \
    void name(int device, MAP_PARAMETERS, void **depend)                                                     \
    {                                                                                                        \
        const struct libgomp *libgomp = CALLERS_LIBGOMP;                                                     \
        struct omp_task *creator = team_task(libgomp);                                                       \
        if (!creator) return libgomp->name(device, count, addresses, sizes, kinds, flags, depend);           \
        target_submit(creator,                                                                               \
                      &(struct target){libgomp, libgomp->name, device, NULL, count, addresses, sizes, kinds, \
                                       flags, NULL},                                                         \
                      depend);                                                                               \
    }

MOVE(GOMP_target_update_ext)
MOVE(GOMP_target_enter_exit_data)
