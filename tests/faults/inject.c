#include "inject.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <hwloc.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>

static atomic_bool armed, lasts;
static atomic_long until_failure, failures, files, threads;
static _Atomic(const char *) victim;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks; /* a tree, whose own nodes come from inside the C library */
static long block_count;

void inject_arm(long number, bool lasting)
{
    victim = NULL;
    failures = 0;
    until_failure = number;
    lasts = lasting;
    armed = true;
}

void inject_disarm(void)
{
    armed = false;
}

const char *inject_victim(void)
{
    return victim;
}

long inject_failures(void)
{
    return failures;
}

struct holdings inject_holdings(void)
{
    pthread_mutex_lock(&lock);
    struct holdings holdings = {block_count, files, threads};
    pthread_mutex_unlock(&lock);
    return holdings;
}

static bool fails(const char *function, int error)
{
    long left = armed ? atomic_fetch_sub(&until_failure, 1) : 1;
    if (left > 0 || (left < 0 && !lasts)) return false;
    if (left == 0) victim = function;
    failures++;
    errno = error;
    return true;
}

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *block_note(void *block)
{
    pthread_mutex_lock(&lock);
    block_count += block && tsearch(block, &blocks, compare_addresses);
    pthread_mutex_unlock(&lock);
    return block;
}

/* Blocks that the C library made by itself are unknown here, and left to the leak sanitizer. */
static void *block_forget(void *block)
{
    pthread_mutex_lock(&lock);
    block_count -= tdelete(block, &blocks, compare_addresses) != NULL;
    pthread_mutex_unlock(&lock);
    return block;
}

static int file_note(int file)
{
    files += file >= 0;
    return file;
}

/* meson.build lists the same names. */
#define WRAP(type, name, ...)                               \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name); \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    type wrap_##name(__VA_ARGS__)

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` is a list in parentheses */
#define FALLIBLE(type, name, error, failure, then, arguments, ...)            \
    WRAP(type, name, __VA_ARGS__)                                             \
    {                                                                         \
        return fails(#name, error) ? (failure) : then(real_##name arguments); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define ALLOCATOR(name, ...) FALLIBLE(void *, name, ENOMEM, NULL, block_note, __VA_ARGS__)
#define OPENER(name, ...) FALLIBLE(int, name, EMFILE, -1, file_note, __VA_ARGS__)
#define FILE_CALL(type, name, ...) FALLIBLE(type, name, EIO, -1, , __VA_ARGS__)

/* ---- Memory ---- */

ALLOCATOR(malloc, (bytes), size_t bytes)
ALLOCATOR(calloc, (count, bytes), size_t count, size_t bytes)
ALLOCATOR(aligned_alloc, (alignment, bytes), size_t alignment, size_t bytes)
ALLOCATOR(realloc, (block_forget(old), bytes), void *old, size_t bytes)
ALLOCATOR(reallocarray, (block_forget(old), count, bytes), void *old, size_t count, size_t bytes)
ALLOCATOR(strdup, (text), const char *text)
ALLOCATOR(strndup, (text, length), const char *text, size_t length)
FALLIBLE(char *, realpath, ENOMEM, NULL, , (path, into), const char *path, char *into)
FALLIBLE(void *, hwloc_bitmap_alloc, ENOMEM, NULL, , (), void)
FALLIBLE(int, hwloc_topology_init, ENOMEM, -1, , (topology), hwloc_topology_t *topology)
FALLIBLE(int, hwloc_topology_load, ENOMEM, -1, , (topology), hwloc_topology_t topology)

WRAP(int, posix_memalign, void **block, size_t alignment, size_t bytes)
{
    int error = fails("posix_memalign", ENOMEM) ? ENOMEM : real_posix_memalign(block, alignment, bytes);
    if (!error) block_note(*block);
    return error;
}

WRAP(int, vasprintf, char **text, const char *format, va_list arguments)
{
    int length = fails("vasprintf", ENOMEM) ? -1 : real_vasprintf(text, format, arguments);
    if (length >= 0) block_note(*text);
    return length;
}

WRAP(void, free, void *block)
{
    real_free(block_forget(block));
}

/* ---- Threads ---- */

FALLIBLE(int, pthread_key_create, EAGAIN, EAGAIN, , (key, end), pthread_key_t *key, void (*end)(void *))

/* Only a thread's first value needs memory. */
WRAP(int, pthread_setspecific, pthread_key_t key, const void *value)
{
    bool first = value && !pthread_getspecific(key);
    return first && fails("pthread_setspecific", ENOMEM) ? ENOMEM : real_pthread_setspecific(key, value);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *),
     void *data)
{
    int error =
        fails("pthread_create", EAGAIN) ? EAGAIN : real_pthread_create(thread, attributes, main, data);
    threads += !error;
    return error;
}

WRAP(int, pthread_join, pthread_t thread, void **result)
{
    threads--;
    return real_pthread_join(thread, result);
}

WRAP(int, pthread_detach, pthread_t thread)
{
    threads--;
    return real_pthread_detach(thread);
}

/* ---- Files ---- */

static FILE *stream_note(FILE *stream)
{
    files += stream != NULL;
    return stream;
}

OPENER(open64, (path, flags, mode), const char *path, int flags, mode_t mode)
OPENER(openat64, (folder, path, flags, mode), int folder, const char *path, int flags, mode_t mode)
OPENER(mkostemp64, (pattern, flags), char *pattern, int flags)
FALLIBLE(FILE *, fopen64, EMFILE, NULL, stream_note, (path, mode), const char *path, const char *mode)
FALLIBLE(FILE *, open_memstream, ENOMEM, NULL, stream_note, (text, length), char **text, size_t *length)
FALLIBLE(FILE *, fdopen, ENOMEM, NULL, , (file, mode), int file, const char *mode)
FILE_CALL(ssize_t, read, (file, into, bytes), int file, void *into, size_t bytes)
FILE_CALL(ssize_t, write, (file, from, bytes), int file, const void *from, size_t bytes)
FILE_CALL(ssize_t, writev, (file, parts, count), int file, const struct iovec *parts, int count)
FALLIBLE(DIR *, opendir, EMFILE, NULL, , (path), const char *path)
FILE_CALL(ssize_t, pread64, (file, into, bytes, at), int file, void *into, size_t bytes, off_t at)
FILE_CALL(ssize_t, pwrite64, (file, from, bytes, at), int file, const void *from, size_t bytes, off_t at)
FILE_CALL(int, fsync, (file), int file)
FILE_CALL(int, ftruncate64, (file, length), int file, off_t length)
FILE_CALL(int, flock, (file, operation), int file, int operation)
FILE_CALL(int, mkdir, (path, mode), const char *path, mode_t mode)
FILE_CALL(int, rename, (from, to), const char *from, const char *to)
FILE_CALL(int, renameat, (here, from, there, to), int here, const char *from, int there, const char *to)
FALLIBLE(size_t, fwrite, ENOSPC, 0, , (from, size, count, stream), const void *from, size_t size,
         size_t count, FILE *stream)

WRAP(int, fcntl64, int file, int command, long argument)
{
    int result = fails("fcntl64", EIO) ? -1 : real_fcntl64(file, command, argument);
    return command == F_DUPFD_CLOEXEC ? file_note(result) : result;
}

/* Only the first look at a descriptor can fail. One that Weft cannot recognise later may be the program's,
 * and so is left open. */
static atomic_bool is_known[FD_SETSIZE];

WRAP(int, fstat64, int file, struct stat *status)
{
    bool may_fail = (unsigned)file < FD_SETSIZE && !atomic_exchange(&is_known[file], true);
    return may_fail && fails("fstat64", EIO) ? -1 : real_fstat64(file, status);
}

/* These two give the file up even when they fail. */
WRAP(int, close, int file)
{
    files -= file >= 0;
    if ((unsigned)file < FD_SETSIZE) is_known[file] = false;
    return real_close(file) != 0 || fails("close", EIO) ? -1 : 0;
}

WRAP(int, fclose, FILE *stream)
{
    files--;
    return real_fclose(stream) != 0 || fails("fclose", EIO) ? EOF : 0;
}
