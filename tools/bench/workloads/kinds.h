/* The kinds of dependent task. Each updates one block from up to three others.
 *
 * The bodies are compiled once, so every runtime calls the same machine code. */
#ifndef BENCH_KINDS_H
#define BENCH_KINDS_H

#include "bench_config.h"

/* X(name, number of inputs) */
#define CELL_KINDS(X) X(update0, 0) X(update1, 1) X(update2, 2) X(update3, 3)
#if HAVE_BLAS
#define TASK_KINDS(X) CELL_KINDS(X) X(potrf, 0) X(trsm, 1) X(syrk, 1) X(gemm, 2)
#else
#define TASK_KINDS(X) CELL_KINDS(X)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* `value` is the steps of delay for a cell, and the order for a tile. Absent inputs are not read. */
typedef void task_body(long value, void *out, const void *a, const void *b, const void *c);

#define KIND_DECLARE(name, inputs) task_body name##_body;
TASK_KINDS(KIND_DECLARE)

#ifdef __cplusplus
}
#endif

#define KIND_NUMBER(name, inputs) KIND_##name,
enum task_kind { TASK_KINDS(KIND_NUMBER) };

#define KIND_BODY(name, inputs) name##_body,
static task_body *const task_bodies[] = {TASK_KINDS(KIND_BODY)};

#endif
