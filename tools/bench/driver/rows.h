/* The rows of the one table. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include <stdbool.h>
#include <stddef.h>

/* Times in ns. One that was not measured is NAN, or for the rival has no name. */
struct duel {
    double weft, rival;
    const char *rival_name;
};

struct row {
    const char *name, *summary;
    /* Fills in the cost of one operation, and its overhead where there is a baseline without a runtime. */
    void (*measure)(const struct row *row, struct duel duels[2]);
    const char *words;     /* the case, as its program takes it */
    long tasks;            /* in a pass */
    const char *variables; /* for every runtime */
    double microseconds;   /* in place of TASK_MICROSECONDS */
    int width;             /* the most tasks that can run at once; 0 for plenty */
    int crowd;             /* workers for each core; 0 for one */
    const char *runner;    /* in place of weft-bench-weft */
    unsigned unsound;      /* peers that crash on the case */
    const char *expected;  /* in a command's output */
    struct {
        const char *name, *line;
    } baseline; /* for a command */
};

enum { TASK_MICROSECONDS = 3 };

extern const struct row rows[];
extern const size_t row_count;

bool row_matches(const char *name, const char *pattern);
bool row_is_chosen(const char *name);

void tasks_measure(const struct row *row, struct duel duels[2]);
void start_measure(const struct row *row, struct duel duels[2]);
void device_measure(const struct row *row, struct duel duels[2]);
void messages_measure(const struct row *row, struct duel duels[2]);
void skeleton_measure(const struct row *row, struct duel duels[2]);
void shell_measure(const struct row *row, struct duel duels[2]);

/* From the times of Weft, of StarPU or else NAN, and of a hand-written program. */
void duels_fill(struct duel duels[2], double weft, double starpu, double by_hand);

#endif
