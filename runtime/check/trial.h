/* Finding out what one version does to its bytes, by running it on a stage a few times.
 *
 * The first run gets the real bytes. Then all that it may not read is overwritten, twice. It has read such a
 * byte if its results change, written one that it may not if that byte does, and skipped an output that keeps
 * both fillings. This needs nothing of a processor but to run the version. */
#ifndef WEFT_CHECK_TRIAL_H
#define WEFT_CHECK_TRIAL_H

#include "runtime/check/stage.h"

struct finding {
    char text[512];    /* empty for none */
    bool inconclusive; /* results changed, but not with any one byte */
};

struct trial {
    struct stage *stage;
    /* Runs the version on an image, in place. False if it did not come to its end. */
    bool (*run)(struct trial *trial, unsigned char *image);
};

/* False if the version cannot be run on the real bytes. Otherwise IMAGE_RESULT has what it made of them. */
bool trial_hold(struct trial *trial, struct finding *finding);

#endif
