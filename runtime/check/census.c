/* The body of the stall report. It reads `live_tasks` alone, because other threads own the graph. */
#include "runtime/check/stall.h"
#include "runtime/check/watch.h"

/* The oldest tasks explain a stall, so the rest of a section are only counted. */
enum { LINES_PER_SECTION = 16 };

static void write_task(FILE *out, const struct watch *watch)
{
    const struct task *task = watch->task;
    fprintf(out, "task %zu \"%s\"", (size_t)watch->number,
            task->kernel->name ? task->kernel->name : "(unnamed)");
    if (watch->label[0]) fprintf(out, " %s", watch->label);
    if (task->file) fprintf(out, " (%s:%u)", task->file, task->line);
}

/* Tasks that commute exclude each other only while one has started. */
static bool conflicts(const struct operand *own, const struct operand *other, bool is_earlier,
                      bool has_started)
{
    if (!operand_has_bytes(own) || !operand_has_bytes(other)) return false;
    enum role role = role_of(own->item.tag.mode);
    bool free_to_swap = role != ROLE_WRITER && role == role_of(other->item.tag.mode);
    return (free_to_swap ? role == ROLE_COMMUTER && has_started : is_earlier) &&
           shape_overlaps(&own->shape, &other->shape);
}

struct overlap {
    struct shape_sink sink;
    size_t bytes;
    uintptr_t start;
};

static bool overlap_take(struct shape_sink *sink, const struct shape *part, bool inside)
{
    struct overlap *overlap = container_of(sink, struct overlap, sink);
    if (!inside) return true;
    overlap->bytes += shape_bytes(part);
    overlap->start = size_min(overlap->start, part->base);
    return true;
}

static bool write_conflict(FILE *out, const struct watch *watch, const struct watch *sibling)
{
    FOR_EACH_OPERAND (own, watch) {
        FOR_EACH_OPERAND (other, sibling) {
            if (!conflicts(own, other, sibling->number < watch->number, sibling->state != WATCH_WAITING))
                continue;
            struct overlap overlap = {{overlap_take}, 0, UINTPTR_MAX};
            shape_split(&own->shape, &other->shape, &overlap.sink);
            fprintf(out, " waits for ");
            write_task(out, sibling);
            fprintf(out, ", which %s %zu bytes at %p of its %s", operand_writes(other) ? "writes" : "reads",
                    overlap.bytes, (void *)overlap.start, operand_name(own).text);
            return true;
        }
    }
    return false;
}

static void write_obstacle(FILE *out, const struct watch *watch)
{
    for (const struct watch *other = live_tasks.newest; other; other = other->older)
        if (other != watch && other->parent == watch->parent && write_conflict(out, watch, other)) return;
    fprintf(out, " is ready, and waits for a processor or for its data to move");
}

static void write_line(FILE *out, const struct watch *watch, uint64_t now_ns)
{
    fprintf(out, "\n    ");
    write_task(out, watch);
    if (watch->parent) fprintf(out, ", a child of task %zu,", (size_t)watch->parent->number);
    if (watch->state == WATCH_WAITING) {
        write_obstacle(out, watch);
        return;
    }
    if (watch->state == WATCH_ON_WORKER || watch->state == WATCH_ON_DEVICE)
        fprintf(out, " on %s %d", watch->state == WATCH_ON_WORKER ? "worker" : "device", watch->processor);
    fprintf(out, " for %.1f s", 1e-9 * (double)(now_ns - watch->since));
    FOR_EACH_OPERAND (operand, watch)
        if (watch->state == WATCH_DEFERRED && operand_has_bytes(operand))
            fprintf(out, ", to %s %zu bytes at %p", operand_writes(operand) ? "write" : "read",
                    shape_bytes(&operand->shape), (void *)operand->shape.base);
}

void census_write(FILE *out, uint64_t now_ns)
{
    static const struct {
        const char *title;
        unsigned states;
    } sections[] = {
        {"running", 1U << WATCH_ON_WORKER | 1U << WATCH_ON_DEVICE},
        {"outstanding messages and other deferred tasks", 1U << WATCH_DEFERRED},
        {"returned, with children unfinished", 1U << WATCH_RETURNED},
        {"not started", 1U << WATCH_WAITING},
    };
    for (size_t i = 0; i < array_length(sections); i++) {
        size_t count = 0;
        for (const struct watch *watch = live_tasks.oldest; watch; watch = watch->newer) {
            if (!(sections[i].states >> watch->state & 1)) continue;
            if (count == 0) fprintf(out, "\n  %s:", sections[i].title);
            if (count++ < LINES_PER_SECTION) write_line(out, watch, now_ns);
        }
        if (count > LINES_PER_SECTION) fprintf(out, "\n    and %zu more", count - LINES_PER_SECTION);
    }
}
