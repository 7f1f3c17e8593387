/* Finding out that the ranks have made different calls on arrays, and ending the job instead of hanging.
 *
 * From the first difference on, their ledgers differ. So no message matches and no vote agrees, and no wrong
 * piece is used. A rank whose oldest operation makes no headway asks its peer about that call. If the peer
 * has finished all of its own up to there, and the two have still not met, they never will. The oldest
 * operation of the whole job always gets such an answer. No verdict depends on time. */
#ifndef WEFT_CLUSTER_AUDIT_H
#define WEFT_CLUSTER_AUDIT_H

#include "line.h"
#include <weft/transport.h>

extern weft_ledger audit_ledger;

/* `agreed` has a zero for each rank. `all_join` says that the other ranks are sure to get here too. */
void audit_open(struct line *line, uint64_t *agreed, bool all_join);
/* Compares the final ledgers, and leaves no message of the audit on its way. No task is live. */
void audit_close(void);

/* The rest is under the lock, and passes over operations that have no stamp. */

/* Stamps it. For a collective, the peer is the next rank. */
void audit_enter(struct operation *operation, int peer, const weft_item *site);
void audit_leave(struct operation *operation);
/* Whether all that were stamped have ended. */
bool audit_is_idle(void);
/* A receive has met its message. */
void audit_agree(const struct operation *receive);
/* A collective has learned whether all ranks have its digest. */
void audit_vote(const struct operation *collective, bool agreed);

void audit_poll(void);
/* A message with AUDIT_TAG is the first that waits from this peer. */
void audit_hear(int peer);

#endif
