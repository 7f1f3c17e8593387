/* A folder of checkpoints, as docs/clusters.md describes it.
 *
 * Each rank writes one file into FOLDER/partial-JOB-N. Once all are on disk, rank 0 renames that to
 * FOLDER/checkpoint-M, so a checkpoint under that name is one job's, and has been whole at least once. */
#ifndef WEFT_ARRAYS_CHECKPOINT_STORE_H
#define WEFT_ARRAYS_CHECKPOINT_STORE_H

#include "../array.h"
#include <limits.h>
#include <sys/types.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the tables are written as they lie in memory");

#define STORE_MAGIC "WEFTCKP\n"
#define STORE_VERSION 1U
#define STORE_WHOLE "checkpoint-"

/* A file is a head, its entries, its records, and their data. */
struct store_head {
    char magic[8];
    uint32_t version, inverse_version;
    uint64_t sum; /* of what follows, up to the data */
    uint64_t rank, ranks, entry_count, record_count;
};

/* One item of the save. Plain memory counts as one row of bytes. */
struct store_entry {
    uint64_t element, size[3];
};

/* A box of an entry, packed. */
struct store_record {
    uint64_t entry, origin[3], size[3], offset, sum;
};

static inline size_t store_table_bytes(const struct store_head *head)
{
    return sizeof *head + head->entry_count * sizeof(struct store_entry) +
           head->record_count * sizeof(struct store_record);
}

static inline struct store_entry *store_entries(struct store_head *head)
{
    return (struct store_entry *)(head + 1);
}

static inline struct store_record *store_records(struct store_head *head)
{
    return (struct store_record *)(store_entries(head) + head->entry_count);
}

/* Covers what the saves of a process share. A fork waits for it. */
void store_lock(void);
void store_unlock(void);

uint64_t store_sum(const void *data, size_t bytes);
uint64_t store_table_sum(const struct store_head *head);

/* Whether a checkpoint can hold the item, if `saving`, or else be read into it. */
bool store_describe(const weft_item *item, bool saving, struct store_entry *entry);
/* Refuses the call unless its arguments will do. The last item is the site, which is not counted. */
int store_check_call(const char *folder, const weft_item *items, size_t count, bool saving);

enum { STORE_NAME_BYTES = 64, NO_RANK = -1 };
typedef char store_path[PATH_MAX];
/* FOLDER/PREFIXNUMBER, or a rank's file in that. */
char *store_name(store_path path, const char *folder, const char *prefix, int64_t number, long rank);

/* The prefix of this job's unfinished saves. */
typedef char store_prefix[32];
char *store_partial(store_prefix prefix);

/* A file that stays open while the program runs. The program may close the descriptor, and get its number for
 * a file of its own, so each use checks that it is still the same file. */
struct store_file {
    int number;
    dev_t device;
    ino_t inode;
};
void store_close(const struct store_file *file);

/* These return false or -1, and set errno, if they fail. */

/* For writing, and creates it if need be. */
bool store_open(struct store_file *file, const char *path, int flags);
/* The descriptor, unless the program has closed it. */
int store_descriptor(const struct store_file *file);
/* The highest number below `bound` that a name with the prefix has, or 0. */
int64_t store_newest(const char *folder, const char *prefix, int64_t bound);
/* Removes all of those. What is not Weft's stays. */
void store_prune(const char *folder, const char *prefix, int64_t bound);
/* Removes what other jobs have left unfinished. */
void store_prune_strangers(const char *folder);
/* Reads or writes every byte. The end of the file is ENODATA. */
bool store_transfer(int file, void *data, size_t bytes, uint64_t offset, bool writing);

#endif
