/* The part of program.h that is compiled into a program for Weft. */
#ifndef IRREGULAR_ON_WEFT_H
#define IRREGULAR_ON_WEFT_H

#include <stdbool.h>
#include <weft.h>

struct binding {
    weft_kernel weft;
};

void task_on_cpu(void *const *arg);
int task_enqueue(void *queue, void *const *arg);

// clang-format off
#define BINDING(label, on_device) \
    {{.name = (label), .cpu = (on_device) ? NULL : task_on_cpu, .enqueue = (on_device) ? task_enqueue : NULL}}
// clang-format on

void scope_begin(void);
void scope_end(void);

#define TASK_SCOPE() for (bool inside = (scope_begin(), true); inside; inside = false, scope_end())

#endif
