/* Growing text, which also serves as an array of any one type. */
#ifndef WEFT_OPENCL_TEXT_H
#define WEFT_OPENCL_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as zeros. A NUL follows the last byte. `failed` stays set once memory has run out, and
 * additions then do nothing, so one check after a series of them is enough. */
typedef struct ocl_text {
    char *bytes;
    size_t size, capacity;
    bool failed;
} ocl_text;

#define OCL_ITEMS(text, T) ((T *)(void *)(text)->bytes)
#define OCL_COUNT(text, T) ((text)->size / sizeof(T))

/* Appends `size` uninitialised bytes and returns them, or NULL. */
void *ocl_text_extend(ocl_text *text, size_t size);
void ocl_text_add(ocl_text *text, const void *bytes, size_t size);
void ocl_text_print(ocl_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void ocl_text_vprint(ocl_text *text, const char *format, va_list list) __attribute__((format(printf, 2, 0)));
/* Appends a regular file. On false, errno says why not. */
bool ocl_text_read(ocl_text *text, const char *path);

/* Never NULL. */
const char *ocl_text_string(const ocl_text *text);
bool ocl_text_equal(const ocl_text *a, const ocl_text *b);
void ocl_text_clear(ocl_text *text);
void ocl_text_free(ocl_text *text);

uint64_t ocl_hash(const void *bytes, size_t size);

#endif
