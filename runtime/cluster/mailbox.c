#include "audit.h"

#include <stdlib.h>

enum { FIRST_BUCKETS = 16, MATCHES_PER_POLL = 64, CHANNELS_PER_POLL = 16, FEW_CHANNELS = 2 };

struct early {
    struct operation link;
    struct arrival arrival;
};

/* Every mailbox with receives, and some that had them. */
static struct mailbox *probed;
static atomic_size_t shared_channels;

static struct channel **bucket_of(const struct mailbox *mailbox, int peer, int tag)
{
    uint64_t hash = ((uint64_t)peer << 32 | (uint32_t)tag) * UINT64_C(0x9e3779b97f4a7c15);
    return &mailbox->buckets[(hash >> 32) & (mailbox->bucket_count - 1)];
}

static struct channel **channel_link(const struct mailbox *mailbox, int peer, int tag)
{
    struct channel **link = bucket_of(mailbox, peer, tag);
    while (*link && ((*link)->peer != peer || (*link)->tag != tag)) link = &(*link)->same_hash;
    return link;
}

static void buckets_grow(struct mailbox *mailbox)
{
    size_t old_count = mailbox->bucket_count, count = old_count ? 2 * old_count : FIRST_BUCKETS;
    struct channel **old = mailbox->buckets, **buckets = calloc(count, sizeof(struct channel *));
    if (!buckets) return;
    mailbox->buckets = buckets;
    mailbox->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (struct channel *channel; (channel = old[i]);) {
            struct channel **bucket = bucket_of(mailbox, channel->peer, channel->tag);
            old[i] = channel->same_hash;
            channel->same_hash = *bucket;
            *bucket = channel;
        }
    }
    free(old);
}

/* Only the lock's holder changes a count, so this needs no atomic instruction. */
static void count_add(atomic_size_t *count, int change)
{
    size_t old = atomic_load_explicit(count, memory_order_relaxed);
    atomic_store_explicit(count, old + (size_t)change, memory_order_release);
}

static void channels_count(struct mailbox *mailbox, int change)
{
    count_add(&mailbox->channel_count, change);
    if (!mailbox->exclusive) count_add(&shared_channels, change);
}

bool mailboxes_share_channels(void)
{
    return shared_channels > 0;
}

struct channel *channel_find(const struct mailbox *mailbox, int peer, int tag)
{
    return mailbox->buckets ? *channel_link(mailbox, peer, tag) : NULL;
}

struct channel *channel_open(struct mailbox *mailbox, int peer, int tag)
{
    if (mailbox->channel_count >= mailbox->bucket_count) buckets_grow(mailbox);
    if (!mailbox->buckets) return NULL;
    struct channel **link = channel_link(mailbox, peer, tag);
    if (*link) return *link;
    struct channel *fresh = malloc(sizeof *fresh);
    if (!fresh) return NULL;
    *fresh = (struct channel){.mailbox = mailbox, .peer = peer, .tag = tag};
    *link = fresh;
    channels_count(mailbox, 1);
    return fresh;
}

void channel_release(struct channel *channel)
{
    struct mailbox *mailbox = channel->mailbox;
    if (channel->sends.first || channel->receives.first || channel->early.first) return;
    *channel_link(mailbox, channel->peer, channel->tag) = channel->same_hash;
    channels_count(mailbox, -1);
    free(channel);
}

static void ring_join(struct mailbox *mailbox, struct channel *channel)
{
    if (mailbox->ring_count++ == 0) mailbox->ring = channel->previous = channel;
    channel->previous = mailbox->ring->previous;
    channel->next = mailbox->ring;
    channel->previous->next = channel->next->previous = channel;
    if (mailbox->probed) return;
    mailbox->probed = true;
    mailbox->next_probed = probed;
    probed = mailbox;
}

static void ring_leave(struct mailbox *mailbox, struct channel *channel)
{
    channel->previous->next = channel->next;
    channel->next->previous = channel->previous;
    if (mailbox->ring == channel) mailbox->ring = channel->next;
    mailbox->ring_count--;
}

void channel_add_receive(struct channel *channel, struct operation *receive)
{
    struct early *early = (struct early *)queue_take(&channel->early);
    if (early) {
        channel_release(channel);
        receive_match(receive, early->arrival);
        free(early);
        return;
    }
    if (!channel->receives.first) ring_join(channel->mailbox, channel);
    queue_append(&channel->receives, receive);
}

/* The channel may be gone afterwards. */
static struct operation *channel_take_receive(struct channel *channel)
{
    struct operation *receive = queue_take(&channel->receives);
    if (!channel->receives.first) ring_leave(channel->mailbox, channel);
    channel_release(channel);
    return receive;
}

static void channel_post_receives(struct channel *channel, const void *submitter)
{
    for (bool more = messages_include(&channel->receives, submitter); more;) {
        more = channel->receives.first != channel->receives.last;
        receive_post(channel_take_receive(channel));
    }
}

void mailbox_post_receives(struct mailbox *mailbox, int peer, int tag, const void *submitter)
{
    if (peer != MPI_ANY_SOURCE && tag != MPI_ANY_TAG) {
        struct channel *channel = channel_find(mailbox, peer, tag);
        if (channel) channel_post_receives(channel, submitter);
        return;
    }
    struct channel *next = mailbox->ring;
    for (size_t left = mailbox->ring_count; left > 0; left--) {
        struct channel *channel = next;
        next = channel->next;
        if ((peer == MPI_ANY_SOURCE || peer == channel->peer) && (tag == MPI_ANY_TAG || tag == channel->tag))
            channel_post_receives(channel, submitter);
    }
}

/* The channel has a receive, or else `spare` is set. */
static bool channel_take(struct channel *channel, struct early *spare)
{
    int found = 0;
    struct arrival arrival;
    MPI_Status status;
    MPI_Count bytes = 0;
    int code =
        MPI_Improbe(channel->peer, channel->tag, channel->mailbox->comm, &found, &arrival.handle, &status);
    if (code == MPI_SUCCESS && !found) {
        free(spare);
        return false;
    }
    if (code == MPI_SUCCESS) code = MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
    arrival.bytes = (size_t)bytes;
    /* The program has no way to take in a message of arrays, whose sender would wait for ever. */
    if (channel->mailbox->exclusive) traffic_require(code, "looking for a message of an array");
    if (spare) {
        spare->arrival = arrival;
        queue_append(&channel->early, &spare->link);
    } else if (code == MPI_SUCCESS) {
        receive_match(channel_take_receive(channel), arrival);
    } else {
        receive_fail(channel_take_receive(channel), mpi_fault(code));
    }
    return true;
}

static bool probe_in_turn(struct mailbox *mailbox)
{
    for (size_t i = 0; i < mailbox->ring_count && i < CHANNELS_PER_POLL; i++) {
        if (channel_take(mailbox->ring, NULL)) return true;
        mailbox->ring = mailbox->ring->next;
    }
    return false;
}

/* One call serves any number of channels, unless a message that is not ours to take stands first. */
static bool probe_any(struct mailbox *mailbox)
{
    int found = 0;
    MPI_Status status;
    int code = MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, mailbox->comm, &found, &status);
    if (mailbox->exclusive) traffic_require(code, "looking for a message of an array");
    if (code != MPI_SUCCESS) {
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a channel leaves the ring before it is freed
        receive_fail(channel_take_receive(mailbox->ring), mpi_fault(code));
        return true;
    }
    if (!found) return false;
    if (mailbox->exclusive && status.MPI_TAG == AUDIT_TAG) {
        audit_hear(status.MPI_SOURCE);
        return true;
    }
    struct channel *channel = channel_find(mailbox, status.MPI_SOURCE, status.MPI_TAG);
    if (channel && channel->receives.first) return channel_take(channel, NULL);
    struct early *spare = mailbox->exclusive ? malloc(sizeof *spare) : NULL;
    if (spare && (channel = channel_open(mailbox, status.MPI_SOURCE, status.MPI_TAG)))
        return channel_take(channel, spare);
    free(spare);
    return probe_in_turn(mailbox);
}

void mailbox_drain(struct mailbox *mailbox)
{
    while (probe_any(mailbox)) continue;
}

bool mailboxes_probe(void)
{
    bool any = false;
    for (struct mailbox **link = &probed, *mailbox; (mailbox = *link);) {
        for (int i = 0; i < MATCHES_PER_POLL && mailbox->ring_count; i++, any = true)
            if (!(mailbox->ring_count <= FEW_CHANNELS ? probe_in_turn : probe_any)(mailbox)) break;
        mailbox->probed = mailbox->ring_count > 0;
        if (mailbox->probed) {
            link = &mailbox->next_probed;
        } else {
            *link = mailbox->next_probed;
        }
    }
    return any;
}

void mailbox_close(struct mailbox *mailbox)
{
    struct mailbox **link = &probed;
    while (*link && *link != mailbox) link = &(*link)->next_probed;
    if (*link) *link = mailbox->next_probed;
    free(mailbox->buckets);
}
