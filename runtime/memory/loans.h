/* Host memory that a device which shares it uses in place.
 *
 * A loan covers one interval, and lasts while tasks in flight have exactly those bytes as an access. So it
 * has ended before anybody may change or free them. Loans never overlap, even on different devices. The
 * directory counts lent bytes as the host's. These functions need its lock. */
#ifndef WEFT_MEMORY_LOANS_H
#define WEFT_MEMORY_LOANS_H

#include "runtime/shape/index.h"

/* But for `entry`, only its device's thread uses it. */
struct loan {
    struct index_entry entry;
    int device;
    bool writable;
    unsigned users;
    void *buffer; /* NULL until the bytes are current on the host */
};

/* Joins the device's loan of exactly these bytes, or if `may_create` makes one. NULL if neither can be. */
struct loan *loan_take(int device, const struct shape *shape, bool writes, bool may_create);
/* The last user has released its buffer. */
void loan_return(struct loan *loan);
bool loans_overlap(int device, const struct shape *shape);
void loans_setup(void);
/* None is left. */
void loans_free(void);

#endif
