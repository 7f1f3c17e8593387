#include "require.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void require_fail(const char *what, const char *file, int line)
{
    printf("FAILED: %s:%d: %s (last error: %s)\n", file, line, what, weft_error());
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

bool fails_with(int status, const char *fragment)
{
    return status < 0 && strstr(weft_error(), fragment);
}

static void fail(void *const *arg)
{
    (void)arg;
    weft_fail("no luck");
}

weft_kernel unlucky = {.name = "unlucky", .cpu = fail};
