/* Static regular expressions, compiled at their first use. They ignore letter case. */
#ifndef OVERHEAD_PATTERN_H
#define OVERHEAD_PATTERN_H

#include <glib.h>
#include <stdbool.h>

struct pattern {
    const char *text;
    GRegex *compiled;
};

bool pattern_finds(struct pattern *pattern, const char *text);

/* Where the first match ends; 0 without one. */
size_t pattern_prefix(struct pattern *pattern, const char *text);

/* The caller frees the result. */
char *pattern_replace(struct pattern *pattern, const char *text, const char *replacement);

#endif
