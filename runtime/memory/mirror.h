/* A device buffer that stands for some bytes of host memory, and where each of them lies in it. */
#ifndef WEFT_MEMORY_MIRROR_H
#define WEFT_MEMORY_MIRROR_H

#include "runtime/memory/port.h"
#include "runtime/shape/index.h"

/* No OpenCL type needs more. */
#define DEVICE_ALIGNMENT 128

struct buffer {
    void *handle;
    size_t bytes;
    uint64_t last_use; /* the serial of a batch */
};

/* An interval keeps the host's layout, and its buffer may have room to grow at either end. A strided
 * shape is packed. The directory says which of the bytes are current. */
struct mirror {
    struct index_entry entry;
    struct buffer buffer;
    uintptr_t origin;             /* the host address that offset 0 stands for */
    struct mirror *older, *newer; /* by last use */
    uint64_t pinned_by;
    uint64_t kept_in; /* see space.keeping */
    bool merged;
};

/* Finds a box, in any form, in the mirror. False unless it lies there as a box too, at pitches and an
 * offset that suit elements of that size. */
bool mirror_locate(const struct mirror *mirror, const struct shape *box, size_t element,
                   weft_copy_end *place);

/* Copies the bytes of `shape` that lie in both. A NULL mirror is the host. */
int mirror_copy(struct port *port, struct batch *batch, struct mirror *to, struct mirror *from,
                const struct shape *shape);

#endif
