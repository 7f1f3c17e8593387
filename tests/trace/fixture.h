/* Each test gets an empty folder to work in, with WEFT_TRACE naming TRACE_FILE there. */
#ifndef TEST_TRACE_FIXTURE_H
#define TEST_TRACE_FIXTURE_H

#include "runtime/trace/record.h"
#include "support.h"
#include "tools/weft/trace/graph.h"

#define TRACE_FILE "run.trace"

extern weft_kernel nothing, other;

TCase *suite_add_traced_case(Suite *suite, const char *name);

/* The result is freed after the test, or by the next call. */
struct trace *fixture_load(const char *path);
/* Shuts the runtime down, and loads TRACE_FILE, which must be whole. */
struct trace *fixture_finish(void);
/* The graph of the trace loaded last. */
struct graph *fixture_graph(void);

/* The nth task of that kernel, from 0. */
struct trace_step *task_named(const struct trace *trace, const char *name, int nth);
uint32_t step_index(const struct trace *trace, const struct trace_step *step);

/* ---- Traces with the times that a test chooses ---- */

/* Returns the main thread's stream. */
struct trace_stream *script_begin(int workers);
struct trace *script_finish(void);
trace_task_id script_submit(struct trace_stream *stream, uint64_t time, weft_kernel *kernel,
                            const weft_item *items, size_t count);
void script_run(struct trace_stream *stream, trace_task_id task, int worker, uint64_t start, uint64_t end);
#define SUBMIT(stream, time, kernel, ...) script_submit(stream, time, kernel, WEFT_LIST_(__VA_ARGS__))

#endif
