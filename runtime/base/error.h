/* The sentence behind weft_error(), and the lines that go to stderr. */
#ifndef WEFT_BASE_ERROR_H
#define WEFT_BASE_ERROR_H

#include "runtime/base/compiler.h"
#include <weft.h>

#define OUT_OF_MEMORY "out of memory"

/* The arguments may include weft_error(). */
void error_describe(const char *format, ...) PRINTF_LIKE(1);
/* Sets this thread's sentence and yields `status`. */
#define error_set(status, ...) (error_describe(__VA_ARGS__), (status))
#define error_no_memory() error_set(WEFT_ENOMEM, OUT_OF_MEMORY)

void error_log(const char *format, ...) PRINTF_LIKE(1);

/* For assertions: logs what a validator has found, if anything. */
static inline bool error_is_absent(const char *fault)
{
    if (fault) error_log("internal fault: %s", fault);
    return !fault;
}

#endif
