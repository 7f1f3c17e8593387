/* The program as a user of Weft writes it: ordinary memory, and a stencil's halo as part of one access. */
#include <stdlib.h>
#include <weft.h>

#include "device/program.h"
#include "status.h"
#include "support.h"

static weft_kernel kernels[KERNEL_COUNT], relax = {.name = "relax_with_halo", .file = KERNELS_PATH};
static weft_graph *recorded;

static void call_submit(const struct program *program, const struct call *call)
{
    const struct kernel_facts *facts = &kernel_facts[call->kernel];
    weft_item items[MOST_OPERANDS + 3], *item = items;
    if (call->kernel == RELAX) {
        const struct block *band = &program->blocks[call->blocks[1]];
        *item++ = weft_in(program->data + band->first - call->grid[0], band->count + 2 * call->grid[0]);
    } else {
        *item++ = weft_value(call->number);
        for (int i = 0; i < facts->inputs; i++) {
            const struct block *block = &program->blocks[call->blocks[i]];
            *item++ = weft_in(program->data + block->first, block->count);
        }
    }
    const struct block *block = &program->blocks[call->blocks[facts->inputs]];
    float *output = program->data + block->first;
    *item++ = facts->overwrites ? weft_out(output, block->count) : weft_inout(output, block->count);
    *item++ = weft_grid(call->grid[0], call->grid[1]);
    *item++ = weft_on_device(0);
    weft_submit(call->kernel == RELAX ? &relax : &kernels[call->kernel], items, (size_t)(item - items));
}

void runner_start(struct program *program)
{
    for (int i = 0; i < KERNEL_COUNT; i++)
        kernels[i] = (weft_kernel){.name = kernel_facts[i].name, .file = KERNELS_PATH};
    program->data = memory_get(program->floats, sizeof(float));
    if (!program->period) return;
    status_check(weft_graph_begin());
    for (size_t i = 0; i < program->period; i++) call_submit(program, &program->calls[i]);
    recorded = weft_graph_end();
    status_check(recorded == NULL);
}

void runner_run(const struct program *program)
{
    if (recorded) {
        status_check(weft_graph_run(recorded, program->call_count / program->period));
    } else {
        for (size_t i = 0; i < program->call_count; i++) call_submit(program, &program->calls[i]);
    }
    status_check(weft_wait());
}

void runner_attach(const struct program *program)
{
    (void)program;
}

void runner_detach(const struct program *program)
{
    (void)program;
}

void runner_stop(struct program *program)
{
    weft_graph_free(recorded);
    weft_shutdown();
    free(program->data);
}
