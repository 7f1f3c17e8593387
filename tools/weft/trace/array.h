/* GLib's growing array, with a type for its elements. New elements are zeros. */
#ifndef WEFT_TOOL_ARRAY_H
#define WEFT_TOOL_ARRAY_H

#include <glib.h>
#include <stdint.h>

#define ARRAY(element)                     \
    union {                                \
        GArray *array;                     \
        __typeof__(element) *element_type; \
    }
#define ARRAY_ELEMENT(a) __typeof__(*(a).element_type)

#define array_init(a) ((a).array = g_array_new(FALSE, TRUE, sizeof(ARRAY_ELEMENT(a))))
#define array_free(a) g_array_free((a).array, TRUE)
#define array_count(a) ((a).array->len)
#define array_resize(a, count) g_array_set_size((a).array, count)
#define array_at(a, i) g_array_index((a).array, ARRAY_ELEMENT(a), i)
#define array_last(a) array_at(a, array_count(a) - 1)
#define array_push(a, ...) g_array_append_vals((a).array, (ARRAY_ELEMENT(a)[]){__VA_ARGS__}, 1)
#define array_sort(a, compare) g_array_sort((a).array, compare)
/* The array may not grow meanwhile. */
#define array_each(item, a)                                                        \
    for (ARRAY_ELEMENT(a) * (item) = (void *)(a).array->data,                      \
                            *item##_end = (item) ? (item) + array_count(a) : NULL; \
         (item) != item##_end; (item)++)

G_GNUC_NULL_TERMINATED static inline void arrays_free(GArray *first, ...)
{
    va_list rest;
    va_start(rest, first);
    for (GArray *array = first; array; array = va_arg(rest, GArray *)) g_array_free(array, TRUE);
    va_end(rest);
}

typedef ARRAY(uint32_t) index_array;

#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

#endif
