/* Runs the program that a seed stands for, and returns a digest of all that its tasks have read. */
#ifndef TEST_OPENMP_PROGRAM_H
#define TEST_OPENMP_PROGRAM_H

#include <stdint.h>

struct shape {
    int roots;      /* parents that are implicit tasks */
    int depth;      /* of the tasks below them */
    unsigned steps; /* that each root takes */
};

uint64_t program_run_in_team(uint64_t seed, const struct shape *shape);
uint64_t program_run_in_sequence(uint64_t seed, const struct shape *shape);

#endif
