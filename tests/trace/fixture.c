#include "fixture.h"

#include <glib/gstdio.h>
#include <unistd.h>

static void nothing_cpu(void *const *arg)
{
    (void)arg;
}

weft_kernel nothing = {.name = "nothing", .cpu = nothing_cpu}, other = {.name = "other", .cpu = nothing_cpu};

static char *folder;
static struct trace *loaded;
static struct graph *derived;

static void loaded_free(void)
{
    g_clear_pointer(&derived, graph_free);
    g_clear_pointer(&loaded, trace_free);
}

static void setup(void)
{
    folder = g_dir_make_tmp("weft-trace-XXXXXX", NULL);
    ck_assert_int_eq(chdir(folder), 0);
    setenv("WEFT_TRACE", TRACE_FILE, 1);
    setenv("WEFT_WORKERS", "2", 1);
}

static void teardown(void)
{
    g_autoptr(GDir) files = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) g_remove(name);
    g_rmdir(folder);
    g_free(folder);
    loaded_free();
}

TCase *suite_add_traced_case(Suite *suite, const char *name)
{
    TCase *tests = suite_add_case(suite, name);
    tcase_add_checked_fixture(tests, setup, teardown);
    return tests;
}

struct trace *fixture_load(const char *path)
{
    loaded_free();
    loaded = trace_load(path);
    ck_assert_msg(loaded, "%s cannot be read", path);
    return loaded;
}

struct trace *fixture_finish(void)
{
    assert_ok(weft_shutdown());
    ck_assert_int_eq(fixture_load(TRACE_FILE)->ending, TRACE_WHOLE);
    return loaded;
}

struct graph *fixture_graph(void)
{
    return derived ? derived : (derived = graph_derive(loaded));
}

struct trace_step *task_named(const struct trace *trace, const char *name, int nth)
{
    array_each (step, trace->steps)
        if (step_is_task(step) && strcmp(step_name(trace, step), name) == 0 && nth-- == 0) return step;
    ck_abort_msg("there are too few tasks of %s", name);
    abort();
}

uint32_t step_index(const struct trace *trace, const struct trace_step *step)
{
    return (uint32_t)(step - &array_at(trace->steps, 0));
}

struct trace_stream *script_begin(int workers)
{
    g_remove(TRACE_FILE);
    trace_start(TRACE_FILE, TRACE_VIRTUAL_TIME);
    struct trace_stream *stream = trace_stream_here();
    trace_machine(stream, 0, &(struct trace_machine){workers, workers, 1, 1024, "none", "", "", "script"});
    return stream;
}

struct trace *script_finish(void)
{
    ck_assert(trace_stop());
    return fixture_load(TRACE_FILE);
}

trace_task_id script_submit(struct trace_stream *stream, uint64_t time, weft_kernel *kernel,
                            const weft_item *items, size_t count)
{
    kernel->internal.record = kernel;
    return trace_submit(stream, time, kernel, items, count, WEFT_PLACE_CPU, 0);
}

void script_run(struct trace_stream *stream, trace_task_id task, int worker, uint64_t start, uint64_t end)
{
    trace_begin(stream, start, task, worker, WEFT_REASON_OWN_QUEUE);
    trace_end(stream, end);
}
