/* Learned times of kernels and transfers. Nothing is learned until a policy first asks for a
 * timing, nor read or saved unless it does so with devices in use. Any thread may call these; a place is 0
 * for the CPU, or 1 + a device. */
#ifndef WEFT_MODEL_COSTS_H
#define WEFT_MODEL_COSTS_H

#include "runtime/model/kernels.h"

/* The names that transfers are saved under. */
#define COSTS_UPLOAD "(upload)"
#define COSTS_DOWNLOAD "(download)"

enum link { LINK_UP, LINK_DOWN, LINKS };

extern INTERNAL atomic_bool costs_are_wanted;

/* `cache` may be empty, and outlives costs_stop. */
void costs_start(const char *cache, int workers);
/* Processors of one name share their costs. */
void costs_name_place(int place, const char *name);
void costs_save(void);
void costs_stop(void);

/* False if there is no such version, or if memory ran out. Only the first call for a size takes the lock. */
bool costs_timing(const weft_kernel *kernel, int place, unsigned version, size_t bytes, weft_timing *timing);
void costs_learn_on_device(const weft_kernel *kernel, int place, unsigned version, size_t bytes, int64_t ns);
/* For the thread in that worker's slot. It takes the lock for few of the tasks, but for every trial. */
void costs_learn_on_host(const weft_kernel *kernel, int worker, size_t bytes, int64_t ns, bool is_trial);
/* The place cannot run that version, so it is not proposed again in this run. */
void costs_rule_out(const weft_kernel *kernel, int place, unsigned version);

int64_t costs_estimate_link(int place, enum link link, size_t bytes);
void costs_learn_link(int place, enum link link, size_t bytes, int64_t ns);

#endif
