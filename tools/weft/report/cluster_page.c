/* A job's report, as text or as a page with no script. */
#include "tools/weft/report/cluster.h"

#include "tools/weft/report/phrases.h"

/* The picture widens with the messages, up to a limit past which only some are drawn. */
enum {
    MOST_DRAWN = 4000,
    NARROWEST = 1000,
    WIDEST = 16000,
    PIXELS_PER_MESSAGE = 8,
    LABEL_WIDTH = 70,
    SHADES = 8
};
enum { COLUMNS = 8 };

static const char *const headings[COLUMNS] = {"rank",  "tasks",     "busy",   "received",
                                              "bytes", "in flight", "hidden", "host"};

#define SAY(...) phrase(cluster->texts, __VA_ARGS__)

static const char *overview_of(const struct cluster *cluster)
{
    double communication = 0, hidden = 0, busy = 0,
           capacity = (double)cluster->ns * array_count(cluster->ranks);
    array_each (rank, cluster->ranks) {
        communication += rank->communication_ns;
        hidden += rank->hidden_ns;
        busy += rank->busy_ns;
    }
    const char *run = SAY("%s exchanged %s in %s, and were busy for %.0f%% of it.",
                          phrase_count(cluster->texts, array_count(cluster->ranks), "rank"),
                          phrase_count(cluster->texts, array_count(cluster->flights), "message"),
                          phrase_time(cluster->texts, (double)cluster->ns), 100 * busy / capacity);
    return communication == 0
               ? run
               : SAY("%s %.0f%% of the communication was hidden behind work, and the rest cost %.0f%% of the "
                     "run.",
                     run, 100 * hidden / communication, 100 * (communication - hidden) / capacity);
}

static void cells_fill(const struct cluster *cluster, uint32_t number, const char *cells[COLUMNS])
{
    const struct cluster_rank *rank = &array_at(cluster->ranks, number);
    cells[0] = SAY("%u", number);
    cells[1] = SAY("%" G_GUINT64_FORMAT, rank->tasks);
    cells[2] = SAY("%.0f%%", 100 * rank->busy_ns / (double)cluster->ns);
    cells[3] = SAY("%" G_GUINT64_FORMAT, rank->messages);
    cells[4] = phrase_bytes(cluster->texts, (double)rank->bytes);
    cells[5] = phrase_time(cluster->texts, rank->communication_ns);
    cells[6] =
        rank->communication_ns > 0 ? SAY("%.0f%%", 100 * rank->hidden_ns / rank->communication_ns) : "-";
    cells[7] = rank->host;
}

static const char advice[] =
    "For one rank's findings and timeline, name its own trace, which ends in .rankN.";

static void row_print(FILE *out, const char *const cells[COLUMNS])
{
    for (int i = 0; i + 1 < COLUMNS; i++)
        fprintf(out, "%*s%s", (int)MAX(10 - g_utf8_strlen(cells[i], -1), 1), "", cells[i]);
    fprintf(out, "  %s\n", cells[COLUMNS - 1]);
}

void cluster_print(FILE *out, const struct cluster *cluster)
{
    fprintf(out, "%s\n", overview_of(cluster));
    array_each (note, cluster->notes) fprintf(out, "Note: %s\n", *note);
    fputc('\n', out);
    row_print(out, headings);
    for (uint32_t rank = 0; rank < array_count(cluster->ranks); rank++) {
        const char *cells[COLUMNS];
        cells_fill(cluster, rank, cells);
        row_print(out, cells);
    }
    fprintf(out, "\n%s\n", advice);
}

static void element_write(FILE *out, const char *name, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    fprintf(out, "<%s>%s</%s>\n", name, escaped, name);
}

static void row_write(FILE *out, const char *name, const char *const cells[COLUMNS])
{
    fputs("<tr>", out);
    for (int i = 0; i < COLUMNS; i++) element_write(out, name, cells[i]);
    fputs("</tr>", out);
}

static int shade_of(float busy)
{
    return (int)(busy * SHADES + 0.5F);
}

static void band_write(FILE *out, const struct cluster_rank *rank, double width, int top, int height)
{
    for (int first = 0, end; first < CLUSTER_BINS; first = end) {
        int shade = shade_of(rank->busy[first]);
        for (end = first + 1; end < CLUSTER_BINS && shade_of(rank->busy[end]) == shade;) end++;
        if (shade)
            fprintf(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" opacity=\"%.2f\"/>\n",
                    LABEL_WIDTH + first * width / CLUSTER_BINS, top, (end - first) * width / CLUSTER_BINS,
                    height, (double)shade / SHADES);
    }
}

static void picture_write(FILE *out, const struct cluster *cluster)
{
    enum { AXIS_HEIGHT = 24, TICK_WIDTH = 200, TEXT_HEIGHT = 14 };
    uint32_t ranks = array_count(cluster->ranks), flights = array_count(cluster->flights),
             stride = flights / MOST_DRAWN + 1;
    int pitch = (int)CLAMP(600 / ranks, 2, 70), band = pitch > 8 ? pitch / 2 : pitch;
    int width = (int)CLAMP((uint64_t)flights * PIXELS_PER_MESSAGE / ranks, NARROWEST, WIDEST);
    double scale = width / (double)cluster->ns;
    fprintf(out,
            "<div><svg width=\"%d\" height=\"%u\" role=\"img\" aria-label=\"The ranks and their messages "
            "over time\">\n",
            LABEL_WIDTH + width, AXIS_HEIGHT + ranks * pitch);
    for (int x = 0; x + TICK_WIDTH / 2 < width; x += TICK_WIDTH)
        fprintf(out, "<text x=\"%d\" y=\"%d\">| %s</text>\n", LABEL_WIDTH + x, TEXT_HEIGHT,
                phrase_time(cluster->texts, x / scale));
    for (uint32_t rank = 0; rank < ranks; rank++) {
        int top = AXIS_HEIGHT + (int)rank * pitch;
        if (rank % (TEXT_HEIGHT / pitch + 1) == 0)
            fprintf(out, "<text x=\"0\" y=\"%d\">rank %u</text>\n", top + band / 2 + 4, rank);
        band_write(out, &array_at(cluster->ranks, rank), width, top, band);
    }
    for (uint32_t i = 0; i < flights; i += stride) {
        const struct flight *flight = &array_at(cluster->flights, i);
        bool down = flight->to > flight->from;
        fprintf(out, "<line x1=\"%.1f\" y1=\"%u\" x2=\"%.1f\" y2=\"%u\"><title>%u to %u: %s</title></line>\n",
                LABEL_WIDTH + (double)flight->sent * scale, AXIS_HEIGHT + flight->from * pitch + down * band,
                LABEL_WIDTH + (double)flight->received * scale,
                AXIS_HEIGHT + flight->to * pitch + !down * band, flight->from, flight->to,
                phrase_time(cluster->texts, (double)(flight->received - flight->sent)));
    }
    fputs("</svg></div>\n", out);
    element_write(out, "p",
                  SAY("A darker band is a busier rank. A line runs from the start of a send to the end of "
                      "its receive%s.",
                      stride > 1 ? SAY(", and one in %u is drawn", stride) : ""));
}

void cluster_page_write(FILE *out, const struct cluster *cluster)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
          "'unsafe-inline'\">\n"
          "<title>Weft report</title>\n<style>\n"
          "html { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }\n"
          "body { max-width: 1100px; margin: 2em auto; padding: 0 1em; }\n"
          "div { overflow-x: auto; }\n"
          "rect { fill: #5b8fd0; shape-rendering: crispEdges; }\n"
          "line { stroke: #d9603f; opacity: .7; }\n"
          "text { fill: currentColor; font-size: 12px; }\n"
          "td, th { padding: .1em .9em; text-align: right; }\n"
          "</style>\n",
          out);
    element_write(out, "h1", cluster->program);
    element_write(out, "p", overview_of(cluster));
    array_each (note, cluster->notes) element_write(out, "p", *note);
    element_write(out, "h2", "Ranks and messages");
    picture_write(out, cluster);
    fputs("<table>\n", out);
    row_write(out, "th", headings);
    for (uint32_t rank = 0; rank < array_count(cluster->ranks); rank++) {
        const char *cells[COLUMNS];
        cells_fill(cluster, rank, cells);
        row_write(out, "td", cells);
    }
    fputs("</table>\n", out);
    element_write(out, "p", advice);
    fputs("</html>\n", out);
}
