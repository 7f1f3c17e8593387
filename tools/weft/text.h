#ifndef WEFT_TOOL_TEXT_H
#define WEFT_TOOL_TEXT_H

#include <glib.h>
#include <string.h>

/* Blanks the control characters of valid UTF-8, which terminals would obey. */
static inline char *text_blank_controls(char *text)
{
    for (char *at = text; *at; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at))) memset(at, ' ', (size_t)(g_utf8_next_char(at) - at));
    return text;
}

#endif
