#include "mark.h"

#include <err.h>
#include <math.h>
#include <string.h>

#include "number.h"

struct witness {
    const char *text; /* NULL if there is none */
    int line;
};

struct evidence {
    struct witness point, comma; /* reads only with that mark */
    struct witness doubt;        /* reads with both, differently */
    bool thousands_likely;       /* a doubtful number has a neighbour such as 617 */
};

static double cell_value(const char *text, char mark, bool whole)
{
    struct number number;
    return number_read(text, mark, &number) && (!whole || number.value == floor(number.value)) ? number.value
                                                                                               : NAN;
}

static void evidence_gather(struct evidence *evidence, const GPtrArray *rows, const struct column *column,
                            bool whole)
{
    bool doubts = false, hundreds = false;
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        const char *text = row_cell(row, column->index);
        double point = cell_value(text, '.', whole), comma = cell_value(text, ',', whole);
        hundreds |= point == comma && point >= 100;
        if (point == comma || (isnan(point) && isnan(comma))) continue;
        struct witness *witness = isnan(comma)   ? &evidence->point
                                  : isnan(point) ? &evidence->comma
                                                 : &evidence->doubt;
        if (!witness->text) *witness = (struct witness){text, row->line};
        doubts |= witness == &evidence->doubt;
    }
    evidence->thousands_likely |= doubts && hundreds;
}

char mark_find(const struct layout *layout, const GPtrArray *rows)
{
    struct evidence seen = {0};
    evidence_gather(&seen, rows, layout->count, true);
    /* Only a script that parts cells with blanks writes the count 2 as 2.000. */
    enum separator separator = layout->sheet.separator;
    seen.thousands_likely |=
        seen.doubt.text && (separator == SEPARATOR_SEMICOLON || separator == SEPARATOR_COMMA);
    for (guint i = 0; i < layout->values->len; i++)
        evidence_gather(&seen, rows, layout->values->pdata[i], false);
    if (layout->measured) evidence_gather(&seen, rows, layout->measured, false);

    const char *path = layout->sheet.name;
    if (seen.point.text && seen.comma.text)
        errx(1,
             "%s: \"%s\" on line %d needs a decimal point, but \"%s\" on line %d a decimal comma; use one "
             "kind",
             path, seen.point.text, seen.point.line, seen.comma.text, seen.comma.line);
    if (seen.comma.text) return ',';
    if (seen.point.text || !seen.doubt.text) return '.';

    /* A spreadsheet that parts cells with commas has a decimal point; one that uses semicolons seldom has. */
    bool commas = separator == SEPARATOR_COMMA;
    if (strchr(seen.doubt.text, '.')) {
        if (commas || !seen.thousands_likely) return '.';
    } else if (seen.thousands_likely) {
        if (commas) return '.';
    } else if (separator == SEPARATOR_SEMICOLON) {
        return ',';
    }
    errx(
        1,
        "%s:%d: \"%s\" may have decimals or thousands; give the decimal mark with --decimal . or --decimal ,",
        path, seen.doubt.line, seen.doubt.text);
}
