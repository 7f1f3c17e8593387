#include "contention/tally.h"

#include <dlfcn.h>
#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_line(const void *a, const void *b)
{
    return COMPARE(((const struct write *)a)->address / LINE_BYTES,
                   ((const struct write *)b)->address / LINE_BYTES);
}

static int by_writes(const void *a, const void *b)
{
    return COMPARE(((const struct line *)b)->writes, ((const struct line *)a)->writes);
}

/* Returns the key's new count. */
static long count_raise(GHashTable *counts, uintptr_t key)
{
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, (void *)key)) + 1;
    g_hash_table_insert(counts, (void *)key, GSIZE_TO_POINTER(count));
    return (long)count;
}

static struct line line_tally(const struct write *writes, long count)
{
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    struct line line = {.address = writes->address / LINE_BYTES * LINE_BYTES, .writes = count};
    long most_by_thread = 0, most_by_site = 0;
    for (const struct write *write = writes; write < writes + count; write++) {
        long by_thread = count_raise(threads, write->thread), by_site = count_raise(sites, write->site);
        most_by_thread = MAX(most_by_thread, by_thread);
        if (by_site > most_by_site) {
            most_by_site = by_site;
            line.site = write->site;
        }
        line.holds += write->held_ns != 0;
        if (write->held_ns <= LONGEST_HOLD_NS) line.held_ns += write->held_ns;
    }
    line.writers = g_hash_table_size(threads);
    line.others_writes = count - most_by_thread;
    return line;
}

GArray *lines_tally(const struct recording *recording, long many)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    qsort(recording->writes, recording->write_count, sizeof(struct write), by_line);
    const struct write *end = recording->writes + recording->write_count;
    for (const struct write *first = recording->writes, *next = first; first < end; first = next) {
        while (next < end && by_line(first, next) == 0) next++;
        if (next - first < many) continue;
        struct line line = line_tally(first, next - first);
        if (line.writers >= many) g_array_append_val(lines, line);
    }
    g_array_sort(lines, by_writes);
    return lines;
}

char *site_describe(uintptr_t site)
{
    enum { MOST_FRAMES = 3 };
    Dl_info object;
    if (!dladdr((void *)site, &object)) return g_strdup("unknown");
    /* The call is just before the return address. */
    g_autofree char *offset = g_strdup_printf("%#zx", (size_t)(site - 1 - (uintptr_t)object.dli_fbase));
    g_autofree char *output = NULL;
    char *arguments[] = {"addr2line", "--inlines", "--basenames", "-e", (char *)object.dli_fname,
                         offset,      NULL};
    if (!g_spawn_sync(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, NULL, NULL))
        return g_steal_pointer(&offset);

    g_auto(GStrv) frames = g_strsplit(g_strchomp(output), "\n", -1);
    GString *text = g_string_new(NULL);
    for (int i = 0; i < MOST_FRAMES && frames[i]; i++)
        g_string_append_printf(text, "%s%.*s", i ? " in " : "", (int)strcspn(frames[i], " "), frames[i]);
    return g_string_free(text, FALSE);
}
