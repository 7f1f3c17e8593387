/* Matching messages in the order of their submission, whatever order their tasks become ready in.
 *
 * A receive is never posted blind. Its message is probed first, which tells its length: MPI would answer
 * one that is too long by aborting. Everything here is under the traffic lock. */
#ifndef WEFT_CLUSTER_MAILBOX_H
#define WEFT_CLUSTER_MAILBOX_H

#include "operation.h"

/* On an exclusive mailbox, this tag is for audit.c. */
enum { AUDIT_TAG = 0 };

/* A message that MPI has set aside for us. */
struct arrival {
    MPI_Message handle;
    size_t bytes;
};

/* All that is outstanding with one peer and tag. It lasts as long as there is any. */
struct channel {
    struct mailbox *mailbox;
    int peer, tag;
    struct queue sends, receives; /* not yet posted; not yet matched */
    struct queue early;           /* of an exclusive mailbox: arrived before their receives were submitted */
    struct channel *same_hash;
    struct channel *next, *previous; /* in the ring of those with receives */
};

/* The point-to-point traffic of one communicator. The rest of it starts as zeros. */
struct mailbox {
    MPI_Comm comm;
    bool exclusive; /* the program never uses `comm`, so every message on it is ours */
    struct channel **buckets, *ring;
    size_t bucket_count, channel_count, ring_count;
    struct mailbox *next_probed;
    bool probed;
};

/* NULL if memory ran out. */
struct channel *channel_open(struct mailbox *mailbox, int peer, int tag);
void channel_add_receive(struct channel *channel, struct operation *receive);
/* Frees it if nothing is outstanding. */
void channel_release(struct channel *channel);

void mailbox_close(struct mailbox *mailbox);
/* Looks for the messages that receives are waiting for. Returns whether it found any. */
bool mailboxes_probe(void);

/* Takes in what has come to an exclusive mailbox, in the order in which each peer sent it. */
void mailbox_drain(struct mailbox *mailbox);

/* Defined by message.c. */
void receive_match(struct operation *receive, struct arrival arrival);

#endif
