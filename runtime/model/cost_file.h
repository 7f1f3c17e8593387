/* The file that holds one program's curves, as docs/scheduling.md describes it. */
#ifndef WEFT_MODEL_COST_FILE_H
#define WEFT_MODEL_COST_FILE_H

#include "runtime/model/curve.h"

#define COST_FOLDER "costs" /* in the cache */

enum cost_file {
    COST_FILE_SOUND,
    COST_FILE_ABSENT,
    COST_FILE_DAMAGED,
    COST_FILE_NEWER,
    COST_FILE_UNREADABLE
};

/* `*curves` is set to NULL unless the file is sound. */
enum cost_file cost_file_read(const char *path, struct cost_curve **curves);
/* Adds the fresh samples to those in the file, which other processes may be doing too. Saving is only an
 * economy, so failures are silent. False if it gave up waiting for its turn, or has no folder. */
bool cost_file_merge(const char *path, const struct cost_curve *curves);

#endif
