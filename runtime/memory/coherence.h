/* Bringing bytes back to the host, for CPU tasks and for the program. */
#ifndef WEFT_MEMORY_COHERENCE_H
#define WEFT_MEMORY_COHERENCE_H

#include "runtime/graph/context.h"

/* Makes a task's inputs current in `space` or on the host, or parks it until they are. The accesses whose
 * bits are in `lent` count as the host's. Outputs on the host wait for stale downloads, and from then on no
 * device has a copy that could be written back over them. Needs the directory's lock.
 * If it skips, either the task has met poison or `status` is set. */
enum start coherence_gather(struct task *task, uint32_t space, uint64_t lent, bool may_park, int *status);
/* Has the task's scope remember its bytes. Needs the lock. */
bool coherence_note(const struct task *task, bool if_on_a_device);
void coherence_note_skipped(const struct task *task);

/* For a task about to run on the host. It takes no lock unless some of the bytes may be on a device. */
enum start coherence_claim_host(struct task *task);
/* For a finishing parent: what its children left on devices is now its scope's. */
void coherence_inherit(struct task *parent);

/* For a device's thread, after downloads have landed. */
void coherence_notify_landing(void);

/* These block until host memory is current. What cannot be made so is poisoned. */

/* Lets the program use the bytes as `mode` says. */
int coherence_hand_back(const struct shape *shape, enum weft_mode mode);
/* Drops their copies. If memory is short, copies of the bytes around them are lost too. */
void coherence_discard(const struct shape *shape);
/* Starts the downloads for a later coherence_hand_back. */
void coherence_prefetch(const struct shape *shape);
/* All bytes of the scopes from `innermost` out to, but not including, `end`. If some bytes of a device's
 * have been lost, it leaves the footprints for coherence_report_scopes, and returns false. */
bool coherence_hand_back_scopes(struct scope *innermost, const struct scope *end);
/* For the context's holder. Reports poison on those bytes, whichever scope wrote them. */
int coherence_report_scopes(struct scope *innermost, const struct scope *end);
void coherence_hand_back_all(void);

#endif
