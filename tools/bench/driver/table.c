#include "driver/table.h"

#include <math.h>
#include <stdio.h>

enum { LABEL_WIDTH = 20, CELL_WIDTH = 10 };

void row_begin(const char *label)
{
    printf("| %-*s |", LABEL_WIDTH, label);
}

void row_add_text(const char *text)
{
    printf(" %*s |", CELL_WIDTH, text);
}

/* About three digits. */
void row_add_marked(char mark, double number, const char *unit)
{
    char text[32], prefix[] = {mark, '\0'};
    double size = fabs(number);
    snprintf(text, sizeof text, "%s%.*f%s", prefix, size < 10 ? 2 : size < 100 ? 1 : 0, number, unit);
    row_add_text(text);
}

void row_add_number(double number)
{
    row_add_marked(0, number, "");
}

void row_end(void)
{
    putchar('\n');
}

void table_begin(const char *title, const char *const *headings, int count)
{
    static const char dashes[] = "----------------------";
    printf("\n%s\n\n", title);
    row_begin(headings[0]);
    for (int i = 1; i < count; i++) row_add_text(headings[i]);
    printf("\n|%.*s|", LABEL_WIDTH + 2, dashes);
    for (int i = 1; i < count; i++) printf("%.*s:|", CELL_WIDTH + 1, dashes);
    row_end();
}

static unsigned comparison_peers(const struct comparison *comparison)
{
    return comparison->runtimes & RUNTIME_BIT(WEFT) ? comparison->runtimes >> LIBGOMP << LIBGOMP : 0;
}

void comparison_begin(const struct comparison *comparison)
{
    const char *headings[RUNTIME_COUNT + 3] = {comparison->label};
    int count = 1;
    RUNTIME_EACH (runtime, comparison->runtimes) {
        headings[count++] = runtime_name(runtime);
    }
    if (comparison_peers(comparison)) {
        headings[count++] = "best peer";
        headings[count++] = "ratio";
    }
    table_begin(comparison->title, headings, count);
}

/* Bounds come only with figures where lower wins. Two that pull against each other say nothing. */
void row_add_ratio(double ratio, char weft_mark, char peer_mark)
{
    bool at_least = weft_mark == '<' || peer_mark == '>', at_most = weft_mark == '>' || peer_mark == '<';
    if (at_least && at_most)
        row_add_text("unknown");
    else
        row_add_marked((char)(at_least ? '>' : at_most ? '<' : '\0'), ratio, "x");
}

void comparison_add(const struct comparison *comparison, const char *label,
                    const double figures[RUNTIME_COUNT], const char marks[RUNTIME_COUNT])
{
    static const char exact[RUNTIME_COUNT];
    if (!marks) marks = exact;
    row_begin(label);
    RUNTIME_EACH (runtime, comparison->runtimes) {
        row_add_marked(marks[runtime], figures[runtime], "");
    }
    int best = -1;
    double ratio = INFINITY;
    RUNTIME_EACH (peer, comparison_peers(comparison)) {
        double lead = comparison->higher_wins ? figures[WEFT] / figures[peer] : figures[peer] / figures[WEFT];
        if (lead >= ratio) continue;
        ratio = lead;
        best = peer;
    }
    if (best >= 0) {
        row_add_text(runtime_name(best));
        row_add_ratio(ratio, marks[WEFT], marks[best]);
    }
    row_end();
}
