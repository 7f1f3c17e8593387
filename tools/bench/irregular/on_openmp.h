/* The part of program.h that is compiled into a program for OpenMP. */
#ifndef IRREGULAR_ON_OPENMP_H
#define IRREGULAR_ON_OPENMP_H

struct binding {
    char unused;
};

// clang-format off
#define BINDING(label, on_device) {0}
// clang-format on

#define TASK_SCOPE() _Pragma("omp taskgroup")

#endif
