#include "console.h"

#include <err.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

long option_count(const struct argp_state *state, const char *name, const char *text, long least, long most)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (end == text || *end || count < least || count > most)
        argp_error(state, "%s takes a whole number from %ld to %ld, not \"%s\"", name, least, most, text);
    return count;
}

double option_time(const struct argp_state *state, const char *text)
{
    char *end;
    double time = strtod(text, &end);
    if (end == text || *end || !isfinite(time) || time < 0)
        argp_error(state, "--time takes a number that is not negative, not \"%s\"", text);
    return time;
}

int option_problem(const struct argp_state *state, const char *text, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0) return i;
    argp_error(state, "there is no problem \"%s\"", text);
    return 0;
}

void console_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    vwarnx(format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void console_progress(long step, double time, double end)
{
    static int shown;
    int percent = (int)(100 * (time / end));
    if (percent == shown) return;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r%3d%%  step %ld, time %-12.6g%s", percent, step, time, percent < 100 ? "" : "\n");
    else if (percent / 10 > shown / 10)
        fprintf(stderr, "%3d%%  step %ld, time %.6g\n", percent, step, time);
    shown = percent;
}

void console_speed(long steps, double cells, double seconds)
{
    printf("%ld steps in %.4f s: %.4g million cell updates a second\n", steps, seconds,
           1e-6 * (double)steps * cells / seconds);
}
