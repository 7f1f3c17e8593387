/* What a device's task can tell from its successors, which stay live for as long as it does. */
#include "runtime/offload/offload.h"

bool task_writes_over(const struct task *task, const struct shape *shape)
{
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++)
        if (access_is_direct(access) && access_writes(access) && shape_overlaps(access->shape, shape))
            return true;
    return false;
}

bool lookahead_is_rewritten(struct task *task, const struct access *access, uint32_t place)
{
    if (!access_is_direct(access) || !access_writes(access)) return false;
    uint64_t state = load_acquire(&task->state);
    struct successor_cursor cursor = {0};
    for (struct task *successor; (successor = task_next_successor(task, state, &cursor));)
        if (successor->job.places == place && task_writes_over(successor, access->shape)) return true;
    return false;
}

static bool cuts(const struct task *task, const struct shape *shape)
{
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++)
        if (access_is_direct(access) && !shape_equal(access->shape, shape) &&
            shape_overlaps(access->shape, shape))
            return true;
    return false;
}

bool lookahead_is_recut(struct task *task, const struct shape *shape, uint32_t place)
{
    if (cuts(task, shape)) return true;
    uint64_t state = load_acquire(&task->state);
    struct successor_cursor cursor = {0};
    for (struct task *successor; (successor = task_next_successor(task, state, &cursor));)
        if ((successor->job.places & place) && cuts(successor, shape)) return true;
    return false;
}

bool lookahead_join_serves(struct task *join, uint32_t place)
{
    uint64_t state = load_acquire(&join->state);
    struct successor_cursor cursor = {0};
    bool serves = false;
    for (struct task *successor; (successor = task_next_successor(join, state, &cursor));) {
        if (task_is_join(successor)) continue;
        if (successor->job.places != place) return false;
        serves = true;
    }
    return serves;
}

static void bytes_prefetch(const void *start, const void *end)
{
    for (const char *line = start; line < (const char *)end; line += CACHE_LINE) __builtin_prefetch(line);
}

void lookahead_prefetch(struct task *task)
{
    struct successor_cursor cursor = {0};
    struct task *next = task_next_successor(task, load_acquire(&task->state), &cursor);
    if (!next || !next->kernel || !next->item_count) return;
    bytes_prefetch(next->arg, next->items + next->item_count);
    next = task_next_successor(next, load_acquire(&next->state), &(struct successor_cursor){0});
    if (next) bytes_prefetch(next, next + 1);
}

static bool fetch_part(struct shape_sink *sink, const struct shape *part, bool inside)
{
    (void)sink;
    if (inside) directory_fetch(part, SPACE_HOST);
    return true;
}

static void fetch_what_is_read(const struct task *reader, const struct shape *written)
{
    for (const struct access *access = reader->accesses; access != reader->accesses + reader->access_count;
         access++) {
        if (!access_is_direct(access) || !access_reads(access) || !shape_overlaps(access->shape, written))
            continue;
        directory_lock();
        shape_split(written, access->shape, &(struct shape_sink){fetch_part});
        directory_unlock();
    }
}

void lookahead_write_back(struct flight *flight, uint32_t place)
{
    struct task *task = flight->task;
    if (flight->written_back) return;
    /* A scope that is ending gets no more tasks, so its successors are all known. */
    bool ending = flight->written_back = load_acquire(&task->scope->ending);
    uint64_t state = load_acquire(&task->state);
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++) {
        if (!access_is_direct(access) || !access_writes(access)) continue;
        bool is_final = ending;
        struct successor_cursor cursor = {0};
        for (struct task *successor; (successor = task_next_successor(task, state, &cursor));) {
            /* What follows a join is unknown. */
            is_final = is_final && successor->kernel && !task_writes_over(successor, access->shape);
            if (!(successor->job.places & place)) fetch_what_is_read(successor, access->shape);
        }
        if (!is_final) continue;
        directory_lock();
        directory_fetch(access->shape, SPACE_HOST);
        directory_unlock();
    }
}
