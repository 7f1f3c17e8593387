#include "support.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static int sink, original;

void capture_begin(void)
{
    sink = memfd_create("stderr", 0);
    original = dup(STDERR_FILENO);
    ck_assert(sink >= 0 && original >= 0 && dup2(sink, STDERR_FILENO) >= 0);
}

const char *capture_end(void)
{
    static char text[1 << 16];
    ck_assert(fflush(stderr) == 0 && dup2(original, STDERR_FILENO) >= 0);
    ssize_t length = pread(sink, text, sizeof text - 1, 0);
    ck_assert(length >= 0);
    text[length] = '\0';
    close(sink);
    close(original);
    return text;
}
