/* The sequential interpreter. The generator runs each step as it makes it. */
#ifndef PROPERTY_MODEL_H
#define PROPERTY_MODEL_H

#include "program.h"

space *space_create(program *p, uint32_t owner, uint32_t bytes);

/* From a region's first byte to its last, gaps included. */
uint32_t region_span(const region *r);
bool region_is_poisoned(const region *r);
/* Whether a byte is in a run of commute or reduce accesses that was opened before step `id`. */
bool region_has_run_before(const region *r, uint32_t id);
void region_set_poison(const region *r, bool poisoned);
/* Notes that step `id` opens, joins or closes the runs on these bytes. */
void region_order(const region *r, uint32_t id);

bool task_reads_poison(const step *task);
/* A parent's children run between these two. */
void model_start_task(step *task);
void model_end_task(const step *task);
void model_host(step *host);
void model_release(const step *release);

#endif
