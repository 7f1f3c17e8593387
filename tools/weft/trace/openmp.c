/* What differs in the trace of an OpenMP program: its kernels are addresses, and all its time counts. */
#include "tools/weft/trace/reader.h"

#include "tools/weft/trace/symbols.h"
#include <inttypes.h>

struct construct {
    const char *prefix; /* of the recorded name */
    enum trace_kernel_kind kind;
    const char *before_function, *before_place, *without_function;
    bool is_call; /* its address is not the start of a function */
};

static const struct construct *construct_of(const char *recorded)
{
    static const struct construct constructs[] = {
        {"task /", TRACE_OPENMP_TASK, "", "", "", false},
        {"parallel /", TRACE_OPENMP_REGION, "parallel region in ", "", "parallel region at ", false},
        {"barrier /", TRACE_OPENMP_REGION, "parallel region in ", "after the barrier near ",
         "parallel region after the barrier near ", true},
    };
    for (size_t i = 0; i < array_length(constructs); i++)
        if (g_str_has_prefix(recorded, constructs[i].prefix)) return &constructs[i];
    return NULL;
}

/* Kernels of one name count as one, so a name has the source line or else the address. */
void openmp_kernel_resolve(struct reader *reader, struct trace_kernel *kernel)
{
    struct trace *trace = reader->trace;
    const char *recorded = kernel->recorded_name, *plus = strrchr(recorded, '+');
    const struct construct *construct = construct_of(recorded);
    guint64 address;
    if (!construct || !plus || !g_str_has_prefix(plus, "+0x") ||
        !g_ascii_string_to_unsigned(plus + strlen("+0x"), 16, 0, G_MAXUINT64, &address, NULL))
        return;
    const char *start = strchr(recorded, '/');
    g_autofree char *escaped = g_strndup(start, (size_t)(plus - start)),
                    *path = g_uri_unescape_string(escaped, NULL) ?: g_strdup(escaped);
    struct symbol symbol = symbols_find(reader->binaries, path, address, construct->is_call, trace->origin);

    g_autofree char *binary = g_path_get_basename(path), *base = g_path_get_basename(symbol.file ?: path);
    g_autofree char *place = symbol.file ? g_strdup_printf("%s:%u", base, symbol.line)
                                         : g_strdup_printf("%s+0x%" PRIx64, base, (uint64_t)address);
    g_autofree char *name = symbol.function ? g_strdup_printf("%s%s (%s%s)", construct->before_function,
                                                              symbol.function, construct->before_place, place)
                                            : g_strconcat(construct->without_function, place, NULL);
    kernel->name = text_keep(trace, name, -1);
    kernel->kind = construct->kind;
    kernel->binary = text_keep(trace, binary, -1);
    kernel->file = text_keep(trace, symbol.file ?: "", -1);
    kernel->line = symbol.line;
    trace->is_openmp = true;
    g_free(symbol.function);
    g_free(symbol.file);
}

void openmp_run_extend(struct reader *reader)
{
    struct trace *trace = reader->trace;
    reader->now = MAX(reader->now, reader->written_at);
    for (guint i = 0; i < reader->streams->len; i++) {
        struct stream *stream = reader->streams->pdata[i];
        if (!stream || stream->own_lane == TRACE_NONE || array_count(stream->levels) > 1) continue;
        trace->code_at_end = reader->now - stream->since;
        thread_account(reader, stream, TRACE_NONE);
    }
    trace->end = reader->now;
}
