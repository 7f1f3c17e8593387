#include "runtime/openmp/reductions.h"

#include "runtime/openmp/taskgroup.h"
#include "runtime/openmp/team.h"

enum { VARIABLE_ADDRESS, VARIABLE_OFFSET, VARIABLE_WORDS = 3 };

void reductions_register(struct omp_task *task, uintptr_t *table)
{
    task->group->reductions = table;
    table[TABLE_INDEX] = 0;
    for (; table; table = (uintptr_t *)table[TABLE_NEXT]) {
        size_t bytes = table[TABLE_BLOCK_BYTES] * (size_t)team.size;
        table[TABLE_BLOCKS] = (uintptr_t)memset(openmp_allocate(table[TABLE_BLOCKS], bytes), 0, bytes);
        table[TABLE_BLOCKS_END] = table[TABLE_BLOCKS] + bytes;
    }
}

void GOMP_taskgroup_reduction_register(uintptr_t *table)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = team_task(libgomp);
    if (task) {
        reductions_register(task, table);
    } else {
        libgomp->GOMP_taskgroup_reduction_register(table);
    }
}

/* That of a region comes here too, from outside it. So it goes to whoever has allocated it. */
void GOMP_taskgroup_reduction_unregister(uintptr_t *table)
{
    if (table[TABLE_INDEX]) {
        CALLERS_LIBGOMP->GOMP_taskgroup_reduction_unregister(table);
        return;
    }
    for (; table; table = (uintptr_t *)table[TABLE_NEXT]) free((void *)table[TABLE_BLOCKS]);
}

/* The pointer is to a variable, or to any thread's copy of it. `original` may be NULL. */
static bool remap_in(const uintptr_t *table, size_t thread, void **pointer, void **original)
{
    for (; table; table = (const uintptr_t *)table[TABLE_NEXT]) {
        uintptr_t address = (uintptr_t)*pointer, blocks = table[TABLE_BLOCKS],
                  block_bytes = table[TABLE_BLOCK_BYTES];
        bool is_copy = address >= blocks && address < table[TABLE_BLOCKS_END];
        uintptr_t offset = is_copy ? (address - blocks) % block_bytes : 0;
        const uintptr_t *variable = table + TABLE_VARIABLES,
                        *end = variable + VARIABLE_WORDS * table[TABLE_COUNT];
        while (variable != end &&
               (is_copy ? variable[VARIABLE_OFFSET] != offset : variable[VARIABLE_ADDRESS] != address))
            variable += VARIABLE_WORDS;
        if (variable == end && (!is_copy || original)) continue;
        *pointer = (void *)(blocks + thread * block_bytes + (is_copy ? offset : variable[VARIABLE_OFFSET]));
        if (original) *original = (void *)variable[VARIABLE_ADDRESS];
        return true;
    }
    return false;
}

void GOMP_task_reduction_remap(size_t count, size_t originals, void **pointers)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = team_task(libgomp);
    if (!task) {
        libgomp->GOMP_task_reduction_remap(count, originals, pointers);
        return;
    }
    size_t thread = (size_t)task->member->worker->id;
    for (size_t i = 0; i < count; i++) {
        void **original = i < originals ? &pointers[count + i] : NULL;
        const struct taskgroup *group = task->group;
        while (group && !remap_in(group->reductions, thread, &pointers[i], original)) group = group->outer;
        if (!group && !remap_in(team.reductions, thread, &pointers[i], original))
            openmp_abandon("an in_reduction clause names %p, which is in no task reduction", pointers[i]);
    }
}

/* ---- Worksharing constructs, whose blocks libgomp allocates ---- */

static const struct libgomp *workshare_begin(const struct libgomp *libgomp, const uintptr_t *table)
{
    struct omp_task *task = table ? team_task(libgomp) : NULL;
    struct taskgroup *group = task ? taskgroup_begin(task) : NULL;
    if (group) {
        group->reductions = table;
        group->is_of_workshare = true;
    }
    return libgomp;
}

#define WORKSHARE(type, name, parameters, ...)                             \
    type name parameters                                                   \
    {                                                                      \
        return workshare_begin(CALLERS_LIBGOMP, table)->name(__VA_ARGS__); \
    }
#define LOOP_ARGUMENTS start, end, step, schedule, chunk, first, last, table, memory
#define DOACROSS_ARGUMENTS depth, counts, schedule, chunk, first, last, table, memory
#define TABLE_PARAMETERS uintptr_t *table, void **memory

WORKSHARE(bool, GOMP_loop_start, (LOOP_PARAMETERS(long), TABLE_PARAMETERS), LOOP_ARGUMENTS)
WORKSHARE(bool, GOMP_loop_ordered_start, (LOOP_PARAMETERS(long), TABLE_PARAMETERS), LOOP_ARGUMENTS)
WORKSHARE(bool, GOMP_loop_doacross_start, (DOACROSS_PARAMETERS(long), TABLE_PARAMETERS), DOACROSS_ARGUMENTS)
WORKSHARE(bool, GOMP_loop_ull_start, (bool up, LOOP_PARAMETERS(ullong), TABLE_PARAMETERS), up, LOOP_ARGUMENTS)
WORKSHARE(bool, GOMP_loop_ull_ordered_start, (bool up, LOOP_PARAMETERS(ullong), TABLE_PARAMETERS), up,
          LOOP_ARGUMENTS)
WORKSHARE(bool, GOMP_loop_ull_doacross_start, (DOACROSS_PARAMETERS(ullong), TABLE_PARAMETERS),
          DOACROSS_ARGUMENTS)
WORKSHARE(unsigned, GOMP_sections2_start, (unsigned count, TABLE_PARAMETERS), count, table, memory)
WORKSHARE(void, GOMP_scope_start, (uintptr_t * table), table)

void GOMP_workshare_task_reduction_unregister(bool is_cancelled)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = team_task(libgomp);
    if (task) taskgroup_end(task);
    libgomp->GOMP_workshare_task_reduction_unregister(is_cancelled);
}
