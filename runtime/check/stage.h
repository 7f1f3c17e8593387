/* A task's bytes and their surroundings, laid out in one flat image that a version can be run on. Accesses
 * keep their pitches and alignment, and those that overlap or are near each other keep their distance.
 *
 * Nothing here calls malloc or takes a lock, so it works in a sandbox. */
#ifndef WEFT_CHECK_STAGE_H
#define WEFT_CHECK_STAGE_H

#include "runtime/check/watch.h"

enum { MOST_STAGED_OPERANDS = 64, LARGEST_STAGE = 256 << 20 };

/* What the task has declared of a byte. */
enum use_bit {
    USE_READ = 1,
    USE_WRITE = 2,
    USE_STRUCT = 4, /* it may be padding, or hold bit-fields */
    USE_LOOSE = 8,  /* what ends up in it is no result */
};

enum image { IMAGE_USES, IMAGE_INPUT, IMAGE_RESULT, IMAGE_FIRST_TRY, IMAGE_SECOND_TRY, IMAGES };

struct block {
    uintptr_t start, end; /* in the program's memory */
    size_t offset;
};

struct stage {
    const struct watch *watch;
    size_t size;
    size_t offsets[MOST_STAGED_OPERANDS]; /* of each operand's first byte; 0 if it is not on the stage */
    struct block blocks[MOST_STAGED_OPERANDS];
    size_t block_count;
    unsigned char *images[IMAGES];
};

/* False if the task has too many operands or bytes. The size is 0 if it has no bytes. */
bool stage_plan(struct stage *stage, const struct watch *watch);
/* Maps the images, and fills the first two. The task's bytes are current on the host. False with errno set.
 */
bool stage_open(struct stage *stage);
void stage_close(struct stage *stage);
/* In a sandbox. Puts back the staged bytes that the fork has left out or wiped. It uses IMAGE_SECOND_TRY. */
void stage_restore_unforked(const struct stage *stage);

/* Where operand `index` is, as a shape whose base is an offset into an image. */
struct shape stage_box(const struct stage *stage, size_t index);
/* The end of the run of bytes from `at` that have the same uses. */
size_t stage_run_end(const struct stage *stage, size_t at);
/* Names a byte by the operand that it is in, or nearest to. */
struct phrase stage_place(const struct stage *stage, size_t offset);

#endif
