/* The loader skips a library that it cannot preload, and Weft may leave the tasks to libgomp. So a program
 * asks a task which library called it. */
#ifndef BENCH_SERVER_H
#define BENCH_SERVER_H

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

/* Exits unless that library's name starts with BENCH_SERVER, if it is set. Call it after the timing. */
static inline void server_check(void)
{
    const char *wanted = getenv("BENCH_SERVER");
    if (!wanted) return;
    void *caller = NULL;
#pragma omp parallel
#pragma omp master
#pragma omp task depend(out : caller)
    caller = __builtin_return_address(0);
    Dl_info library;
    const char *name = dladdr(caller, &library) ? basename(library.dli_fname) : "unknown code";
    if (strncmp(name, wanted, strlen(wanted)) != 0) errx(1, "tasks are run by %s, not by %s", name, wanted);
}

#endif
