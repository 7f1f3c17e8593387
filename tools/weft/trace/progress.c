#include "tools/weft/trace/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { FIRST_AFTER_US = 1000000, TERMINAL_EVERY_US = 100000, LOG_EVERY_US = 2000000 };

static gint64 next_at;
static bool line_is_open;

void progress_show(const char *stage, size_t done, size_t total)
{
    gint64 now = g_get_monotonic_time();
    if (!next_at) next_at = now + FIRST_AFTER_US;
    if (now < next_at || done == 0) return;
    line_is_open = isatty(STDERR_FILENO);
    next_at = now + (line_is_open ? TERMINAL_EVERY_US : LOG_EVERY_US);
    fprintf(stderr, "%sweft: %s, %zu%%%s", line_is_open ? "\r\033[K" : "", stage, 100 * done / MAX(total, 1),
            line_is_open ? "" : "\n");
}

void progress_end(void)
{
    if (line_is_open) fputs("\r\033[K", stderr);
    line_is_open = false;
}
