#include "sharing.h"

/* Trials are spaced so that they lose one part in this many of the time. */
enum { THRIFT = 200, SWITCH_NS = 50000, LONGEST_REST_NS = 1000000000 };
/* The first epochs after a switch pay for it, and are not measured. Sharing has workers to wake and a window
 * to fill. */
enum { SOLO_TRIAL_EPOCHS = 2, SHARED_TRIAL_EPOCHS = 6, EPOCHS_TO_SETTLE = 12 };

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void switch_over(struct sharing *sharing)
{
    sharing->solo = !sharing->solo;
    sharing->epochs = 0;
}

static void judge_trial(struct sharing *sharing, int64_t now, int64_t ns)
{
    /* A tie goes to solo, which leaves a core free. */
    bool won =
        sharing->solo ? ns <= sharing->settled_ns : ns < sharing->settled_ns - sharing->settled_ns / 16;
    /* An epoch that lost the processor must not put off the next trial for long. */
    int64_t gap = won ? sharing->settled_ns - ns : ns - sharing->settled_ns;
    gap = gap < 0 ? 0 : least(gap, 4 * least(ns, sharing->settled_ns));
    /* A switch is checked sooner, in case it came of a disturbed measurement. */
    int64_t rest = (won ? THRIFT / 8 : THRIFT) * (sharing->epochs * least(gap, LONGEST_REST_NS) + SWITCH_NS);
    sharing->next_trial_at = now + least(rest, LONGEST_REST_NS);
    sharing->on_trial = false;
    if (!won) switch_over(sharing);
}

void sharing_turn(struct sharing *sharing, int64_t now, size_t outstanding)
{
    int64_t finished = SHARING_EPOCH + (int64_t)sharing->began_with - (int64_t)outstanding;
    int64_t ns = (now - sharing->began_at) / (finished > 0 ? finished : 1) * SHARING_EPOCH;
    if (sharing->epochs < EPOCHS_TO_SETTLE) sharing->epochs++;
    if (sharing->small < SHARING_EPOCH * 3 / 4) {
        /* The tasks have grown, so start again. If they were running inline, allow a new trial as soon as
         * they are small again. */
        bool had_chosen_solo = sharing->solo != sharing->on_trial;
        *sharing = (struct sharing){.depth = sharing->depth,
                                    .next_trial_at = had_chosen_solo ? now : sharing->next_trial_at};
    } else if (sharing->on_trial) {
        if (sharing->epochs == (sharing->solo ? SOLO_TRIAL_EPOCHS : SHARED_TRIAL_EPOCHS))
            judge_trial(sharing, now, sharing->solo ? ns : least(ns, sharing->last_ns));
    } else if (sharing->epochs == EPOCHS_TO_SETTLE && now >= sharing->next_trial_at) {
        sharing->settled_ns = least(ns, sharing->last_ns);
        sharing->on_trial = true;
        switch_over(sharing);
    }
    sharing->last_ns = ns;
    sharing->submitted = sharing->small = 0;
    sharing->began_at = now;
    sharing->began_with = outstanding;
}
