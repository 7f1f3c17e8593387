#include "pattern.h"

static GRegex *pattern_compiled(struct pattern *pattern)
{
    if (!pattern->compiled)
        pattern->compiled = g_regex_new(pattern->text, G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
    return pattern->compiled;
}

bool pattern_finds(struct pattern *pattern, const char *text)
{
    return g_regex_match(pattern_compiled(pattern), text, 0, NULL);
}

size_t pattern_prefix(struct pattern *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (g_regex_match(pattern_compiled(pattern), text, 0, &match))
        g_match_info_fetch_pos(match, 0, NULL, &end);
    return end;
}

char *pattern_replace(struct pattern *pattern, const char *text, const char *replacement)
{
    return g_regex_replace(pattern_compiled(pattern), text, -1, 0, replacement, 0, NULL);
}
