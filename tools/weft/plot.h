/* Line plots as a self-contained SVG file. */
#ifndef WEFT_TOOL_PLOT_H
#define WEFT_TOOL_PLOT_H

#include <stdio.h>

enum plot_scale { PLOT_LINEAR, PLOT_PERCENT /* linear, from 0 to 100 */, PLOT_LOG2, PLOT_LOG10 };

/* An axis covers the x or y of the lines and dots; guides and bands are cut off at the frame. */
enum plot_style {
    PLOT_LINE,
    PLOT_DOTS,  /* with a bar from low to high, if they differ */
    PLOT_BAND,  /* from low to high */
    PLOT_GUIDE, /* a dashed grey line */
};

/* A point that its axes cannot show, such as NAN, leaves a gap. */
struct plot_point {
    double x, y, low, high;
};

/* One without points or a name is left out of the legend too. */
struct plot_series {
    const char *name;
    enum plot_style style;
    int colour; /* from 0; the palette repeats */
    const struct plot_point *points;
    int count;
};

struct plot_axis {
    const char *label;
    enum plot_scale scale;
};

/* Its texts may hold any bytes. */
struct plot {
    const char *title;
    struct plot_axis x, y;
    const struct plot_series *series;
    int series_count;
};

/* Draws the plots one below the other. The caller checks the stream for errors. */
void plot_write(FILE *out, const struct plot *plots, int count);

#endif
