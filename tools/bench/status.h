/* For the programs that call Weft. */
#ifndef BENCH_STATUS_H
#define BENCH_STATUS_H

#include <err.h>
#include <weft.h>

static inline void status_check(int status)
{
    if (status != 0) errx(1, "%s", weft_error());
}

#endif
