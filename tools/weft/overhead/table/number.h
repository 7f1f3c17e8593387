/* Numbers and durations as people write them. */
#ifndef OVERHEAD_NUMBER_H
#define OVERHEAD_NUMBER_H

#include <stdbool.h>

struct number {
    double value;
    bool seconds;       /* it was a duration, such as 250 ms, 1m3.5s or 1:02:03 */
    const char *suffix; /* in the text: any other word after the number, or "" */
};

/* `mark` is the decimal mark, a point or a comma. The other one, a blank or an apostrophe may group
 * thousands. A clock time of two parts is minutes and seconds. */
bool number_read(const char *text, char mark, struct number *number);

/* Whether it reads with either mark. */
bool number_like(const char *text);

/* The seconds in a unit of time such as "ms" or "hours"; 0 for any other word. */
double unit_seconds(const char *word);

#endif
