#ifndef GAS_OPTIONS_H
#define GAS_OPTIONS_H

#include "problem.h"

typedef struct options {
    problem what;
    long block, save_every;
    const char *csv, *output, *checkpoint;
} options;

/* Ends the program if they make no sense. */
options options_parse(int argc, char **argv);

#endif
