/* Which version of a job a place should run, and when a time is too doubtful to go by. */
#ifndef WEFT_QUEUES_ESTIMATE_H
#define WEFT_QUEUES_ESTIMATE_H

#include <weft/scheduler.h>

/* For a job whose time is not known anywhere. Paths then count jobs. */
enum { GUESS_NS = 100000 };

enum doubt {
    DOUBT_NONE,
    DOUBT_MILD,   /* this run has measured the time, but not lately: worth a trial that holds nothing up */
    DOUBT_THIN,   /* this run has measured it only once, or only at a distant size */
    DOUBT_STORED, /* as either of those, but only earlier runs have measured it */
    DOUBT_STRONG,
};

struct estimate {
    int64_t ns;      /* of the fastest version, without transfers; negative if none has been timed */
    uint8_t version; /* the fastest, or with a doubt the one that should be tried */
    uint8_t doubt;
    bool is_remote;    /* some of its data has to leave another device */
    float transfer_ns; /* to bring its data there */
};

/* Leaves the transfer out. */
struct estimate estimate_at(const weft_machine *machine, const weft_job *job, int place);

/* Each of these renews its part of `count` estimates, one for each place. Times are 0 outside `places`. */
void estimate_times(const weft_machine *machine, const weft_job *job, uint32_t places, int count,
                    struct estimate *estimates);
/* Returns the effort, as weft_machine.needs does. */
int estimate_transfers(const weft_machine *machine, const weft_job *job, int count,
                       struct estimate *estimates);

#endif
