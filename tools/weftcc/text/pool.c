#include "text/pool.h"

typedef struct kept {
    void *object;
    GDestroyNotify destroy;
} kept;

static GArray *pool;

void *pool_keep(void *object, GDestroyNotify destroy)
{
    if (!pool) pool = g_array_new(false, false, sizeof(kept));
    g_array_append_vals(pool, &(kept){object, destroy}, 1);
    return object;
}

void pool_release(void)
{
    if (!pool) return;
    for (guint i = pool->len; i--;) g_array_index(pool, kept, i).destroy(g_array_index(pool, kept, i).object);
    g_array_unref(pool);
    pool = NULL;
}

char *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = g_strdup_vprintf(pattern, arguments);
    va_end(arguments);
    return pool_keep(text, g_free);
}

const char *quote(const char *text)
{
    GString *escaped = text_new();
    g_string_append(escaped, pool_keep(g_strescape(text, NULL), g_free));
    g_string_replace(escaped, "??", "?\\077", 0); /* trigraphs */
    return format("\"%s\"", escaped->str);
}

static void text_free(void *text)
{
    g_string_free(text, true);
}

GString *text_new(void)
{
    return pool_keep(g_string_new(NULL), text_free);
}

const char *text_indent(const char *text)
{
    GString *moved = text_new();
    for (const char *at = text; *at; at++) {
        if (*at != '\n' && (at == text || at[-1] == '\n')) g_string_append(moved, "    ");
        g_string_append_c(moved, *at);
    }
    return moved->str;
}

GHashTable *table_new(void)
{
    return pool_keep(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}

list *list_new(void)
{
    return pool_keep(g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

void list_add(list *to, const void *element)
{
    g_ptr_array_add(to, (void *)element);
}

void *list_at(const list *from, size_t index)
{
    return from && index < from->len ? from->pdata[index] : NULL;
}

size_t list_count_up_to(const list *sorted, size_t member, size_t value)
{
    size_t low = 0, high = sorted ? sorted->len : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (G_STRUCT_MEMBER(size_t, sorted->pdata[middle], member) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *list_last(const list *from)
{
    return from ? list_at(from, (size_t)from->len - 1) : NULL;
}

list *list_copy(const list *from)
{
    list *copy = list_new();
    EACH (void, element, from) list_add(copy, element);
    return copy;
}

const char *list_join(const list *strings, const char *separator)
{
    GString *joined = text_new();
    EACH (char, string, strings) text_add(joined, "%s%s", INDEX(string) ? separator : "", string);
    return joined->str;
}

bool among(const char *word, const char *words)
{
    size_t length = strlen(word);
    if (!length || strchr(word, ' ')) return false;
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
    return false;
}
