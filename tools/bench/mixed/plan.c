#include "mixed/plan.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "support.h"

#define SLEEPER_FACTS(name, ...) {#name, __VA_ARGS__},
const struct sleeper_facts sleeper_facts[SLEEPER_COUNT] = {SLEEPERS(SLEEPER_FACTS)};

/* Makes room for element `count`. The capacity is always a power of two. */
static void *array_extend(void *array, int count, size_t size)
{
    if (count & (count - 1)) return array;
    array = reallocarray(array, count ? 2 * (size_t)count : 1, size);
    if (!array) errx(1, "out of memory");
    return array;
}

int plan_add_blocks(struct plan *plan, int count, size_t area)
{
    for (int i = 0; i < count; i++) {
        plan->areas = array_extend(plan->areas, plan->block_count, sizeof *plan->areas);
        plan->areas[plan->block_count++] = area;
    }
    return plan->block_count - count;
}

static size_t plan_step_area(const struct plan *plan, const struct step *step)
{
    size_t area = 0;
    for (int i = 0; i < step->use_count; i++) area += plan->areas[step->uses[i].block];
    return area;
}

void plan_add(struct plan *plan, enum sleeper sleeper, const struct use uses[MOST_USES])
{
    struct step step = {.sleeper = sleeper};
    for (; step.use_count < MOST_USES && uses[step.use_count].mode; step.use_count++)
        step.uses[step.use_count] = uses[step.use_count];

    /* A matrix kernel's work grows as its bytes to the power 1.5. */
    const struct sleeper_facts *facts = &sleeper_facts[sleeper];
    double fullness = (double)plan_step_area(plan, &step) / (step.use_count * TILE_AREA);
    step.seconds[ON_CPU] = 1e-3 * facts->cpu_ms * (plan->irregular ? pow(fullness, 1.5) : 1);
    step.seconds[ON_DEVICE] = 1e-3 * facts->fixed_ms + step.seconds[ON_CPU] / facts->acceleration;

    plan->steps = array_extend(plan->steps, plan->step_count, sizeof step);
    plan->steps[plan->step_count++] = step;
}

void plan_free(struct plan *plan)
{
    free(plan->steps);
    free(plan->areas);
}

double plan_walk(const struct plan *plan, double (*finish)(const struct plan *plan, int step, double ready))
{
    struct {
        double written, used;
    } *ends = memory_get(plan->block_count, sizeof *ends);
    double latest = 0;
    for (int i = 0; i < plan->step_count; i++) {
        const struct use *first = plan->steps[i].uses, *last = first + plan->steps[i].use_count;
        double ready = 0;
        for (const struct use *use = first; use != last; use++)
            ready = fmax(ready, use->mode & WRITES ? ends[use->block].used : ends[use->block].written);
        double end = finish(plan, i, ready);
        for (const struct use *use = first; use != last; use++) {
            ends[use->block].used = fmax(ends[use->block].used, end);
            if (use->mode & WRITES) ends[use->block].written = end;
        }
        latest = fmax(latest, end);
    }
    free(ends);
    return latest;
}
