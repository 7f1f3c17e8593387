/* The WEFT_STATS summary. */
#ifndef WEFT_API_STATS_H
#define WEFT_API_STATS_H

void stats_print(void);

#endif
