#include "runtime/base/error.h"

#include "runtime/base/unwind.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_key_t text_key;
static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static bool have_key;
static THREAD_LOCAL bool described;

static void key_create(void)
{
    have_key = pthread_key_create(&text_key, free) == 0;
}

void error_describe(const char *format, ...)
{
    pthread_once(&key_once, key_create);
    described = true;
    if (!have_key) return;

    char *text, *old = pthread_getspecific(text_key);
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    va_end(arguments);
    if (pthread_setspecific(text_key, text) != 0) free(text);
    free(old);
}

const char *weft_error(void)
{
    if (!described) return "no error";
    const char *text = have_key ? pthread_getspecific(text_key) : NULL;
    return text ? text : OUT_OF_MEMORY;
}

void error_log(const char *format, ...)
{
    NO_CANCELLATION;
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    /* In one write, so that the lines of several ranks do not mix. */
    fprintf(stderr, "weft: %s\n", text ? text : OUT_OF_MEMORY);
    free(text);
    va_end(arguments);
}
