/* Preprocessed text: where its lines came from, messages about them, and edits. Positions are offsets. */
#ifndef WEFTCC_SOURCE_H
#define WEFTCC_SOURCE_H

#include "text/warning.h"

typedef struct source_line {
    size_t offset;
    const char *file;
    unsigned number;
    bool is_marker;
    bool in_system_header;
    bool in_system_macro; /* GCC puts what such a macro expands to on a line of its own */
} source_line;

typedef struct source {
    const char *text;
    size_t size;
    GArray *lines;
    GTree *edits;
    GString *messages;
    GHashTable *reported;
    const list *options; /* the compiler's, which switch warnings */
    unsigned errors;
    unsigned fatal_warnings; /* these fail the translation too, but do not stop the checks */
} source;

source *source_new(const char *text);
const source_line *source_line_at(const source *s, size_t offset);
/* A piece of the text, without line markers and pragmas. */
const char *source_plain(const source *s, size_t begin, size_t end);

/* Keeps the first error of a line, since the others tend to follow from it, and every distinct warning. */
void source_diagnose(source *s, size_t offset, enum warning kind, const char *message);
/* An error, or else a warning that weftcc cannot read the code. */
void source_report(source *s, size_t offset, bool is_error, const char *message);

/* Replaces a piece, and with it any edits inside. Insertions at one offset keep their order. */
void source_edit(source *s, size_t begin, size_t end, const char *replacement);
/* A piece with its edits, and with markers that keep the user's lines where they were. */
const char *source_render(const source *s, size_t begin, size_t end);
/* Makes what follows count as the line at `offset`. */
const char *source_marker(const source *s, size_t offset);
/* Charges every line of `code` to the line at `offset`, and exempts it from warnings. */
const char *source_generated(const source *s, size_t offset, const char *code);

#endif
