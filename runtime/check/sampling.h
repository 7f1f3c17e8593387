/* Which tasks are rehearsed: the first of each kind, and as many others as a share of the time allows. A kind
 * is a kernel, a line of submission and the sizes of the accesses, so a ragged last block is one of its own.
 */
#ifndef WEFT_CHECK_SAMPLING_H
#define WEFT_CHECK_SAMPLING_H

#include "runtime/check/watch.h"

enum sample { SAMPLE_ON_HOST, SAMPLE_ON_DEVICE, SAMPLE_STEERED };

enum sampling_choice { SAMPLING_REHEARSE, SAMPLING_SKIP_REPEAT, SAMPLING_SKIP_NEW_KIND };

void sampling_setup(bool all);
/* Any thread may call these. */
bool sampling_is_first(const struct watch *watch, enum sample sample);
enum sampling_choice sampling_choose(const struct watch *watch, enum sample sample);
/* Whether it is the first call for this kernel, line and address of a reason. */
bool sampling_is_news(const struct watch *watch, const char *reason);
void sampling_charge(uint64_t ns);

static inline uint64_t hash_add(uint64_t hash, uint64_t word)
{
    hash = (hash + word + 1) * 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93;
    return hash ^ hash >> 32;
}

#endif
