/* How distributed arrays reach other ranks. libweft-mpi supplies this, and programs need not know of it. */
#ifndef WEFT_TRANSPORT_H
#define WEFT_TRANSPORT_H

#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_TRANSPORT_ABI 3

/* The calls on arrays that this rank has made. Both ends of a message submit it under the same ledger, unless
 * the ranks have made different calls. */
typedef struct weft_ledger {
    uint64_t calls;  /* that are over; stored atomically, so any thread may look */
    uint64_t digest; /* of those, and of the one in progress */
} weft_ledger;

/* Each function submits a task, with the contract of its namesake in <weft/mpi.h>. The messages of a pair
 * match in the order of submission, and none is submitted before an allreduce has finished. */
typedef struct weft_transport {
    unsigned abi;
    int rank, ranks;
    int (*send)(weft_item in, int rank, weft_item site);
    int (*recv)(weft_item out, int rank, weft_item site);
    int (*allreduce)(weft_item inout, const weft_reducer *op, weft_item site);
    /* Ends the job, when this rank cannot keep step with the others and they would wait for ever. */
    void (*abandon)(const char *cause);
    weft_ledger *ledger;
    /* May be NULL. Called at the end of each call on arrays, once the ledger has counted it. */
    void (*end_call)(void);
} weft_transport;

/* Sets the ranks that arrays are spread over, before anything of <weft/arrays.h> is used. With NULL, this
 * process keeps its arrays to itself, however it was started. */
WEFT_API int weft_join(const weft_transport *transport);

/* Whether a launcher, such as mpirun or srun, has started this process as one of several. */
WEFT_API int weft_is_launched(void);
/* How many it has started at least, as far as it tells. 1 with no launcher. */
WEFT_API int weft_launched_ranks(void);

#ifdef __cplusplus
}
#endif

#endif
