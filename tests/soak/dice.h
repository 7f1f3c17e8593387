/* Seeded choices, and the policies to choose from. */
#ifndef SOAK_DICE_H
#define SOAK_DICE_H

#include <stdint.h>

static const char *const policies[] = {"auto", "ws", "locality", "affinity", "priority", "versioning"};
enum { POLICIES = sizeof policies / sizeof *policies };

/* A number below `sides`. */
static inline uint32_t dice_roll(uint64_t *dice, uint32_t sides)
{
    *dice = *dice * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*dice >> 32) * sides >> 32);
}

#endif
