/* An estimate as text, JSON or a picture. `counts` holds the doubles at which to predict. */
#ifndef OVERHEAD_OUTPUT_H
#define OVERHEAD_OUTPUT_H

#include <stdio.h>

#include "estimate.h"

void text_write(FILE *out, const struct estimate *estimate, const GArray *counts);
void json_write(FILE *out, const struct estimate *estimate, const GArray *counts);
void chart_write(FILE *out, const struct estimate *estimate, const GArray *counts);

#endif
