/* Snapshots of a distributed array, as FOLDER/NAME-NUMBER.png and .vtk. Tasks gather and write them on rank 0
 * while the simulation goes on. Every rank makes the same calls, and one that fails ends the program. */
#ifndef SIMULATION_RECORDER_H
#define SIMULATION_RECORDER_H

#include <weft/arrays.h>

typedef struct recorder {
    const char *folder, *name;
    const char *const *fields; /* their names, and then NULL; pictures show the first */
    double (*field_of)(const struct recorder *self, size_t cell, int field);
    size_t size[3]; /* in cells */
    double spacing;
    size_t slice; /* the plane that a picture shows */

    void *cells; /* the array at the last snapshot, on rank 0 */
    size_t bytes;
} recorder;

/* Takes what a Weft call returned. */
void simulation_require(int status);

/* Set the first group of members before this. With a NULL folder, no files are written. */
void recorder_open(recorder *self, const weft_array *array);
void recorder_take(recorder *self, weft_array *array, long number, double time);
/* Waits until the snapshots so far are written, and `cells` may be read. */
void recorder_wait(recorder *self);
void recorder_close(recorder *self);

#endif
