#include "tools/weft/report/phrases.h"

#include <inttypes.h>

const char *phrase(GStringChunk *texts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(texts, text);
}

const char *phrase_time(GStringChunk *texts, double ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++) ns /= 1000;
    return phrase(texts, "%.*f %s", unit == 0 || ns >= 99.95 ? 0 : ns >= 9.995 ? 1 : 2, ns, units[unit]);
}

const char *phrase_bytes(GStringChunk *texts, double bytes)
{
    g_autofree char *text =
        g_format_size_full((guint64)MIN(bytes, (double)INT64_MAX), G_FORMAT_SIZE_IEC_UNITS);
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u00a0", " ", 0);
    return g_string_chunk_insert(texts, plain->str);
}

const char *phrase_count(GStringChunk *texts, uint64_t count, const char *noun)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    g_string_printf(digits, "%" PRIu64, count);
    for (gssize at = (gssize)digits->len - 3; at > 0; at -= 3) g_string_insert_c(digits, at, ',');
    return phrase(texts, "%s %s%s", digits->str, noun, count == 1 ? "" : "s");
}
