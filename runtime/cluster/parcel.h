/* The bytes of an access as they travel: packed, with nothing added, so a plain MPI call can be the other
 * end. Only a sender that has failed adds a notice behind them. */
#ifndef WEFT_CLUSTER_PARCEL_H
#define WEFT_CLUSTER_PARCEL_H

#include <stdbool.h>
#include <weft/mpi.h>

/* In bytes. All zeros is empty. */
struct parcel {
    char *base;
    size_t run, rows, row_pitch, planes, plane_pitch;
};

bool item_is_access(const weft_item *item);
struct parcel parcel_of(const weft_item *access);

static inline size_t parcel_bytes(const struct parcel *parcel)
{
    return parcel->run * parcel->rows * parcel->planes;
}

bool parcel_is_contiguous(const struct parcel *parcel);
void parcel_pack(const struct parcel *parcel, char *packed);
void parcel_unpack(const struct parcel *parcel, const char *packed);

/* How MPI, whose counts are ints, is told a number of bytes. */
struct length {
    int count;
    MPI_Datatype type;
};

/* These return MPI's code. An operation that has begun may go on using a length that is freed. */
int length_create(size_t bytes, struct length *length);
int length_free(struct length length);

struct notice {
    char magic[16];
    char cause[1008];
};

void notice_write(struct notice *notice, const char *cause);
/* The cause, if these bytes end with a notice. */
const char *notice_find(const char *data, size_t bytes);

#endif
