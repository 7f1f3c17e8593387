/* Tells on stderr how far a long job has come. A job of under a second shows nothing. */
#ifndef WEFT_TOOL_PROGRESS_H
#define WEFT_TOOL_PROGRESS_H

#include <stddef.h>

void progress_show(const char *stage, size_t done, size_t total);
/* Clears the line, if it is a terminal's. */
void progress_end(void);

/* For each turn of a tight loop. */
static inline void progress_step(const char *stage, size_t done, size_t total)
{
    if (done % 0x10000 == 0) progress_show(stage, done, total);
}

#endif
