#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { HANG_SECONDS = 120 };

TCase *suite_add_case(Suite *suite, const char *name)
{
    TCase *tcase = tcase_create(name);
    tcase_set_timeout(tcase, HANG_SECONDS);
    suite_add_tcase(suite, tcase);
    return tcase;
}

unsigned long setting_read(const char *name, unsigned long otherwise)
{
    const char *text = getenv(name);
    return text && *text ? strtoul(text, NULL, 0) : otherwise;
}

/* Check dies on a message above 4 KiB, so texts are cut short. These write nothing when they pass,
 * which keeps them cheap in loops and free of locks in kernels. */
void expect_text(const char *text, const char *fragment, const char *file, int line)
{
    if (!strstr(text, fragment)) ck_abort_msg("%s:%d: no \"%s\" in \"%.3000s\"", file, line, fragment, text);
}

void expect_status(int status, int expected, const char *fragment, const char *file, int line)
{
    if (status != expected)
        ck_abort_msg("%s:%d: status %d, not %d: %.3000s", file, line, status, expected,
                     status ? weft_error() : "no error");
    if (fragment) expect_text(weft_error(), fragment, file, line);
}
