/* A file is a header, the whole key and the value. It appears by a rename, so readers and other writers
 * see all of it or none; the checksum covers what a crash or a bad disk leaves. */
#include "cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct header {
    char format[16];
    uint64_t key_size, value_size, checksum;
} header;

static header header_make(const ocl_text *key, const char *value, size_t value_size)
{
    return (header){"weft program 1\n", key->size, value_size, ocl_hash(value, value_size)};
}

static void path_print(ocl_text *path, const char *folder, const ocl_text *key)
{
    ocl_text_print(path, "%s/programs/%016" PRIx64, folder, ocl_hash(key->bytes, key->size));
}

static bool file_unpack(const ocl_text *file, const ocl_text *key, ocl_text *value)
{
    size_t start = sizeof(header) + key->size;
    if (file->size < start) return false;
    header expected = header_make(key, file->bytes + start, file->size - start);
    if (memcmp(file->bytes, &expected, sizeof expected) != 0) return false;
    if (memcmp(file->bytes + sizeof expected, key->bytes, key->size) != 0) return false;
    ocl_text_add(value, file->bytes + start, file->size - start);
    return !value->failed;
}

bool ocl_cache_load(const char *folder, const ocl_text *key, ocl_text *value)
{
    ocl_text path = {0}, file = {0};
    path_print(&path, folder, key);
    bool found = !path.failed && ocl_text_read(&file, path.bytes) && file_unpack(&file, key, value);
    ocl_text_free(&file);
    ocl_text_free(&path);
    return found;
}

/* The files hold code that will run, so new folders are private. */
static void folders_create(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static bool file_write(int descriptor, const ocl_text *key, const ocl_text *value)
{
    FILE *file = fdopen(descriptor, "wb");
    if (!file) {
        close(descriptor);
        return false;
    }
    header head = header_make(key, value->bytes, value->size);
    bool written = fwrite(&head, sizeof head, 1, file) == 1 && fwrite(key->bytes, key->size, 1, file) == 1 &&
                   fwrite(value->bytes, value->size, 1, file) == 1;
    return fclose(file) == 0 && written;
}

void ocl_cache_store(const char *folder, const ocl_text *key, const ocl_text *value)
{
    ocl_text path = {0}, draft = {0};
    path_print(&path, folder, key);
    ocl_text_print(&draft, "%s.XXXXXX", ocl_text_string(&path));
    if (!path.failed && !draft.failed) {
        folders_create(path.bytes);
        int descriptor = mkostemp(draft.bytes, O_CLOEXEC);
        if (descriptor >= 0 && (!file_write(descriptor, key, value) || rename(draft.bytes, path.bytes) != 0))
            unlink(draft.bytes);
    }
    ocl_text_free(&draft);
    ocl_text_free(&path);
}
