/* Memory that lives until the translation ends, so that nothing else has to track owners. */
#ifndef WEFTCC_POOL_H
#define WEFTCC_POOL_H

#include <glib.h>
#include <stdbool.h>
#include <string.h>

void *pool_keep(void *object, GDestroyNotify destroy);
void pool_release(void);

/* A copy of a struct. The comma drops const from its type. */
#define NEW(...) \
    ((__typeof__((void)0, (__VA_ARGS__)) *)pool_keep(g_memdup2(&(__VA_ARGS__), sizeof(__VA_ARGS__)), g_free))

char *format(const char *pattern, ...) G_GNUC_PRINTF(1, 2) __attribute__((returns_nonnull));
/* A C string literal. */
const char *quote(const char *text);
GString *text_new(void);
#define text_add g_string_append_printf
/* Every line of `text`, moved right by one level. */
const char *text_indent(const char *text);

/* Keys are strings. */
GHashTable *table_new(void);

typedef GPtrArray list;
list *list_new(void);
void list_add(list *to, const void *element);
/* NULL past the end. */
void *list_at(const list *from, size_t index);
/* For structs sorted by the size_t at `member`: how many have at most `value` there. */
size_t list_count_up_to(const list *sorted, size_t member, size_t value);
void *list_last(const list *from);
list *list_copy(const list *from);
const char *list_join(const list *strings, const char *separator);

/* The list may grow meanwhile. A for statement declares one type, so the index poses as a pointer. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define EACH(T, name, from)                                                \
    for (T * name, *name##_at = NULL; (name = list_at(from, INDEX(name))); \
         name##_at = GSIZE_TO_POINTER(INDEX(name) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */
#define INDEX(name) GPOINTER_TO_SIZE(name##_at)

static inline bool same(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

/* Whether `word` is one of `words`, which single spaces separate. */
bool among(const char *word, const char *words);

#endif
