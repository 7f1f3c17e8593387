/* A program's memory, and its printed form. */
#include "program.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

struct block {
    struct block *next;
    alignas(max_align_t) uint8_t bytes[];
};

void *program_allocate(program *p, size_t bytes)
{
    struct block *block = calloc(1, sizeof *block + bytes);
    if (!block) abort();
    block->next = p->blocks;
    p->blocks = block;
    return block->bytes;
}

void program_free(program *p)
{
    for (struct block *block = p->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(p);
}

static void region_print(const region *r, FILE *out)
{
    static const char *const modes[] = {"in", "out", "inout", "commute", "reduce"};
    const element *e = &elements[r->element];
    fprintf(out, " %s%s(%s ", r->after ? "after-" : "", modes[r->mode], e->name);
    if (r->space->owner) fprintf(out, "own#%u", r->space->owner);
    fprintf(out, "@%u, %u", r->offset, r->nx);
    if (r->rank == 2) fprintf(out, "x%u, ld %u", r->ny, r->ld);
    if (r->rank == 3) fprintf(out, "x%ux%u, ld %u, plane %u", r->ny, r->nz, r->ld, r->plane);
    if (r->mode == WEFT_REDUCE) fprintf(out, ", %s", e->reducers[r->reducer].op->name);
    fputc(')', out);
}

static void task_print(const step *task, FILE *out)
{
    static const char *const paces[] = {"cheap", "busy", "fickle"};
    static const char *const places[] = {"anywhere", "CPU", "OpenCL"};
    static const char *const faults[] = {
        "", " FAILS", " REFUSED (null)", " REFUSED (pitch)", " REFUSED (count)", " REFUSED (reducer)"};
    fprintf(out, " %s", task->signature ? "portable" : paces[task->pace]);
    if (task->place >= PLACE_DEVICE_0)
        fprintf(out, " on device %d", task->place - PLACE_DEVICE_0);
    else if (task->place != PLACE_ANY)
        fprintf(out, " on %s", places[task->place]);
    if (task->pause_ns) fprintf(out, " pause %u ns", task->pause_ns);
    if (task->priority) fprintf(out, " priority %d", task->priority);
    if (task->payload) fprintf(out, " value %u B", payload_sizes[task->payload]);
    if (task->scratch_bytes) fprintf(out, " scratch %u B", task->scratch_bytes);
    fprintf(out, "%s%s", faults[task->fault], task->skipped ? " SKIPPED" : "");
}

static void steps_print(const step *s, int depth, FILE *out)
{
    static const char *const kinds[] = {"task",  "host",  "release", "wait", "wait_on",
                                        "scope", "drain", "record",  "run",  "free"};
    for (; s; s = s->next) {
        fprintf(out, "%*s#%u %s", 4 * depth, "", s->id, kinds[s->kind]);
        for (int i = 0; i < s->count; i++) region_print(&s->regions[i], out);
        if (s->kind == STEP_TASK) task_print(s, out);
        if (s->original) fprintf(out, ", a repeat of #%u", s->original->id);
        if (s->kind == STEP_RUN || s->kind == STEP_FREE) fprintf(out, " #%u", s->graph->recording->id);
        if (s->kind == STEP_RUN) fprintf(out, " %u times", s->times);
        fprintf(out, "%s%s\n", s->calls_back ? " with callback" : "", s->fails ? " -> error" : "");
        steps_print(s->body, depth + 1, out);
    }
}

void program_print(const program *p, FILE *out)
{
    static const char *const companies[] = {"one thread", "one of several threads", "threads taking turns"};
    fprintf(out, "Program %" PRIu64 ": %s, %u bytes%s. Offsets (@) are in bytes, the rest in elements.\n",
            p->seed, companies[p->company], p->arena_bytes, p->scoped ? ", waits are scopes" : "");
    steps_print(p->steps, 0, out);
}

void step_report(const step *s, const char *format, ...)
{
    flockfile(stdout);
    program_print(s->program, stdout);
    printf("FAILED at step #%u: ", s->id);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\nRun it again with PROPERTY_SEED=%u PROPERTY_PROGRAMS=1\n", (uint32_t)s->program->seed);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}
