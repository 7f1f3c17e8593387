#include "number.h"

#include <string.h>

#include "pattern.h"

double unit_seconds(const char *word)
{
    static struct {
        struct pattern names;
        double seconds;
    } units[] = {
        {{.text = "^(s|secs?|seconds?|sek|sekunden)$"}, 1},
        {{.text = "^(ms|msecs?|millis|milliseconds?)$"}, 1e-3},
        {{.text = "^([uμ]s|[uμ]secs?|micros|microseconds?)$"}, 1e-6},
        {{.text = "^(ns|nsecs?|nanos|nanoseconds?)$"}, 1e-9},
        {{.text = "^(mins?|minutes?|minuten)$"}, 60},
        {{.text = "^(h|hrs?|hours?|stunden)$"}, 3600},
        {{.text = "^(d|days?)$"}, 86400},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (pattern_finds(&units[i].names, word)) return units[i].seconds;
    return 0;
}

#define DECIMAL(mark, group)                                                                               \
    "^[+-]?(?=" mark "?[0-9])([1-9][0-9]{0,2}([" group " '’][0-9]{3})+(?![0-9]|e[+-]?[0-9])|[0-9]*)(" mark \
    "[0-9]+)?"                                                                                             \
    "(e[+-]?[0-9]+)?"

/* Moves `text` past the number and the blanks after it. */
static bool decimal_take(const char **text, char mark, double *value)
{
    static struct pattern with_point = {.text = DECIMAL("\\.", ",")},
                          with_comma = {.text = DECIMAL(",", ".")};
    size_t length = pattern_prefix(mark == '.' ? &with_point : &with_comma, *text), kept = 0;
    char plain[64];
    if (length == 0 || length >= sizeof plain) return false;
    for (const char *at = *text; at < *text + length; at++) {
        if (*at == mark) plain[kept++] = '.';
        if (strchr("0123456789+-eE", *at)) plain[kept++] = *at;
    }
    plain[kept] = '\0';
    *value = g_ascii_strtod(plain, NULL);
    *text += length + strspn(*text + length, " ");
    return true;
}

/* [[DAYS-]HOURS:]MINUTES:SECONDS */
static bool clock_read(const char *text, char mark, double *seconds)
{
    static struct pattern clock = {.text =
                                       "^(([0-9]+-)?[0-9]+:[0-5]?[0-9]|[0-9]+):[0-5]?[0-9]([.,][0-9]+)?$"};
    if (!pattern_finds(&clock, text) || strchr(text, mark == '.' ? ',' : '.')) return false;
    g_autofree char *plain = g_strdelimit(g_strdup(text), ",", '.');
    char *end = plain;
    *seconds = g_ascii_strtod(plain, &end);
    while (*end) {
        *seconds *= *end == '-' ? 24 : 60;
        *seconds += g_ascii_strtod(end + 1, &end);
    }
    return true;
}

/* One or more numbers, each with a unit of time. */
static bool duration_read(const char *text, char mark, double *seconds)
{
    *seconds = 0;
    for (double part; decimal_take(&text, mark, &part) && *text;) {
        size_t length = strcspn(text, "0123456789 ");
        g_autofree char *word = g_strndup(text, length);
        double unit = strcmp(word, "m") == 0 ? 60 : unit_seconds(word);
        if (unit == 0) break;
        *seconds += part * unit;
        text += length + strspn(text + length, " ");
        if (!*text) return true;
    }
    return false;
}

bool number_read(const char *text, char mark, struct number *number)
{
    static struct pattern word = {.text = "^[\\pL/%×]+$"};
    *number = (struct number){.suffix = text};
    if (!decimal_take(&number->suffix, mark, &number->value)) return false;
    if (!*number->suffix) return true;
    struct number duration = {.seconds = true, .suffix = ""};
    if (!clock_read(text, mark, &duration.value) && !duration_read(text, mark, &duration.value))
        return pattern_finds(&word, number->suffix);
    *number = duration;
    return true;
}

bool number_like(const char *text)
{
    struct number number;
    return strspn(text, "0123456789+-.,") &&
           (number_read(text, '.', &number) || number_read(text, ',', &number));
}
