/* Pieces of sentences. They last as long as the chunk. */
#ifndef WEFT_TOOL_PHRASES_H
#define WEFT_TOOL_PHRASES_H

#include <glib.h>
#include <stdint.h>

const char *phrase(GStringChunk *texts, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *phrase_time(GStringChunk *texts, double ns);
const char *phrase_bytes(GStringChunk *texts, double bytes);
/* Such as "1,200 tasks". */
const char *phrase_count(GStringChunk *texts, uint64_t count, const char *noun);

#endif
