#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void *ocl_text_extend(ocl_text *text, size_t size)
{
    if (size > SIZE_MAX / 4) text->failed = true;
    if (text->failed) return NULL;
    size_t needed = text->size + size + 1;
    if (needed > text->capacity) {
        size_t capacity = needed + text->capacity;
        char *bytes = realloc(text->bytes, capacity);
        if (!bytes) {
            text->failed = true;
            return NULL;
        }
        text->bytes = bytes;
        text->capacity = capacity;
    }
    text->size += size;
    text->bytes[text->size] = '\0';
    return text->bytes + text->size - size;
}

void ocl_text_add(ocl_text *text, const void *bytes, size_t size)
{
    void *room = ocl_text_extend(text, size);
    if (room && size) memcpy(room, bytes, size);
}

void ocl_text_vprint(ocl_text *text, const char *format, va_list list)
{
    char *printed;
    int size = vasprintf(&printed, format, list);
    if (size < 0) {
        text->failed = true;
        return;
    }
    ocl_text_add(text, printed, (size_t)size);
    free(printed);
}

void ocl_text_print(ocl_text *text, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    ocl_text_vprint(text, format, list);
    va_end(list);
}

/* Returns 0 or an errno. */
static int descriptor_read(int descriptor, ocl_text *text)
{
    struct stat about;
    if (fstat(descriptor, &about) != 0) return errno;
    if (!S_ISREG(about.st_mode)) return S_ISDIR(about.st_mode) ? EISDIR : EINVAL;
    for (;;) {
        char block[16384];
        ssize_t size = read(descriptor, block, sizeof block);
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) return errno;
        ocl_text_add(text, block, (size_t)size);
        if (text->failed) return ENOMEM;
        if (size == 0) return 0;
    }
}

bool ocl_text_read(ocl_text *text, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return false;
    int error = descriptor_read(descriptor, text);
    close(descriptor);
    errno = error;
    return error == 0;
}

const char *ocl_text_string(const ocl_text *text)
{
    return text->size ? text->bytes : "";
}

bool ocl_text_equal(const ocl_text *a, const ocl_text *b)
{
    return a->size == b->size && memcmp(ocl_text_string(a), ocl_text_string(b), a->size) == 0;
}

void ocl_text_clear(ocl_text *text)
{
    text->size = 0;
    text->failed = false;
}

void ocl_text_free(ocl_text *text)
{
    free(text->bytes);
    *text = (ocl_text){0};
}

/* FNV-1a. */
uint64_t ocl_hash(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}
