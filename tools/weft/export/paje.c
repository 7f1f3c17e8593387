/* The Paje trace format: a container for each lane, whose state is the kernel or the activity. */
#include "tools/weft/export/formats.h"
#include "tools/weft/trace/sweep.h"
#include <inttypes.h>

#define SECONDS "%" PRId64 ".%09d"
#define SECONDS_OF(ns) (ns) / 1000000000, (int)((ns) % 1000000000)

static const char definitions[] =
    "%EventDef PajeDefineContainerType 0\n% Alias string\n% Type string\n% Name string\n%EndEventDef\n"
    "%EventDef PajeDefineStateType 1\n% Alias string\n% Type string\n% Name string\n%EndEventDef\n"
    "%EventDef PajeDefineEntityValue 2\n% Alias string\n% Type string\n% Name string\n% Color "
    "color\n%EndEventDef\n"
    "%EventDef PajeCreateContainer 3\n% Time date\n% Alias string\n% Type string\n% Container string\n% Name "
    "string\n%EndEventDef\n"
    "%EventDef PajeDestroyContainer 4\n% Time date\n% Type string\n% Name string\n%EndEventDef\n"
    "%EventDef PajePushState 5\n% Time date\n% Type string\n% Container string\n% Value "
    "string\n%EndEventDef\n"
    "%EventDef PajePopState 6\n% Time date\n% Type string\n% Container string\n%EndEventDef\n"
    "0 P 0 Program\n0 L P Lane\n1 S L Activity\n";

struct writer {
    FILE *out;
    const struct trace *trace;
    int64_t time;
};

/* The format has no way to escape a quote, and its readers refuse an empty name. */
static char *paje_quote(const char *text)
{
    g_autofree char *inside = g_strdelimit(g_strdup(*text ? text : " "), "\"", '\'');
    return g_strconcat("\"", inside, "\"", NULL);
}

static void event_write(const struct sweep_event *event, void *data)
{
    struct writer *writer = data;
    const struct trace_slice *slice = event->slice;
    writer->time = event->time;
    if (!event->starts) {
        fprintf(writer->out, "6 " SECONDS " S l%u\n", SECONDS_OF(event->time), event->lane);
        return;
    }
    bool is_task = slice->activity == TRACE_IN_TASK;
    fprintf(
        writer->out, "5 " SECONDS " S l%u %c%u\n", SECONDS_OF(event->time), event->lane, is_task ? 'k' : 'a',
        is_task ? step_kernel(writer->trace, &array_at(writer->trace->steps, slice->what)) : slice->activity);
}

/* Names must differ, though two kernels' may not once their quotes are gone. */
static void value_define(FILE *out, GHashTable *names, char prefix, uint32_t number, const char *text,
                         const char *colour)
{
    char *name = paje_quote(text);
    for (uint32_t copy = number; g_hash_table_contains(names, name); copy++) {
        g_autofree char *numbered = g_strdup_printf("%s (%u)", text, copy);
        g_free(name);
        name = paje_quote(numbered);
    }
    g_hash_table_add(names, name);
    fprintf(out, "2 %c%u S %s \"%s\"\n", prefix, number, name, colour);
}

void paje_export(FILE *out, const struct trace *trace, const struct graph *graph)
{
    static const char *const colours[] = {"0.16 0.47 0.84", "0.92 0.41 0.20", "0.11 0.69 0.48",
                                          "0.93 0.63 0.0",  "0.91 0.48 0.64", "0.0 0.51 0.0",
                                          "0.29 0.23 0.65", "0.89 0.29 0.28"};
    (void)graph;
    fputs(definitions, out);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < array_count(trace->kernels); i++)
        value_define(out, names, 'k', i, array_at(trace->kernels, i).name,
                     colours[i % array_length(colours)]);
    for (uint32_t i = TRACE_IN_PROGRAM; i < TRACE_ACTIVITIES; i++)
        value_define(out, names, 'a', i, trace_activity_name(i),
                     i == TRACE_IN_SEARCH || i == TRACE_IN_SLEEP ? "0.9 0.9 0.9" : "0.5 0.5 0.5");

    g_autofree char *program = paje_quote(trace->program);
    fprintf(out, "3 0 p P 0 %s\n", program);
    index_array lanes = trace_lanes_in_order(trace);
    array_each (lane, lanes) fprintf(out, "3 0 l%u L p \"%s\"\n", *lane, array_at(trace->lanes, *lane).name);
    struct writer writer = {out, trace, 0};
    trace_sweep(trace, "writing", event_write, &writer);
    array_each (lane, lanes) fprintf(out, "4 " SECONDS " L l%u\n", SECONDS_OF(writer.time), *lane);
    fprintf(out, "4 " SECONDS " P p\n", SECONDS_OF(writer.time));
    array_free(lanes);
}
