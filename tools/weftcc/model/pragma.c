#include "model/pragma.h"

#include "text/token.h"

static const char *line_start(const source *s, const source_line *line)
{
    return s->text + line->offset + strspn(s->text + line->offset, " \t");
}

foreign_pragma *pragma_at(const source *s, const source_line *line)
{
    const char *start = line_start(s, line), *end = strchrnul(start, '\n');
    if (!g_str_has_prefix(start, "#pragma ")) return NULL;
    start += strlen("#pragma ");
    token first = token_read(format("%.*s", (int)(end - start), start)), second = token_read(first.end);
    return NEW((foreign_pragma){line->offset, (size_t)(end - s->text),
                                format("%s %s", token_text(first), token_text(second)), second.end});
}

foreign_pragma *pragma_before(const node *statement)
{
    const source *s = statement->tree->source;
    const source_line *line = source_line_at(s, statement->begin);
    if (!line->offset || line_start(s, line) != s->text + statement->begin) return NULL;
    do line--;
    while (line->offset && (line->is_marker || *line_start(s, line) == '\n'));
    return pragma_at(s, line);
}
