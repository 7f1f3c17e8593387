#include "estimate.h"

enum {
    /* Of two samples the lower counts, so one slow outlier cannot condemn a version. */
    SAMPLES_TO_TRUST = 2,
    TRUSTED_SIZE_RATIO = 3,
    /* An earlier run counts as the two samples that make a time trusted, however many it took. */
    MOST_EVIDENCE_OF_RUNS = 7,
    MOST_DOUBLINGS = 7,
    STRONG_DOUBT_PATIENCE = 64,
};

/* A version that lost is tried again when its tasks have run elsewhere for this many times its own time. Each
 * sample that agrees doubles it, so trials cost the logarithm of the time spent, and in the end a fixed
 * share. */
static double patience_of(const weft_timing *timing)
{
    int of_runs = SAMPLES_TO_TRUST * timing->runs;
    int evidence = timing->streak + (of_runs < MOST_EVIDENCE_OF_RUNS ? of_runs : MOST_EVIDENCE_OF_RUNS);
    int doublings = evidence - SAMPLES_TO_TRUST;
    return 1 << (doublings < 0 ? 0 : doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);
}

static enum doubt doubt_of(const weft_timing *timing)
{
    /* A sample far quicker than the median may be the truth. */
    if (timing->ns < 0 || 2 * timing->latest_ns < timing->ns) return DOUBT_STRONG;
    double age = (double)timing->age_ns / (double)timing->ns, patience = patience_of(timing);
    if (age >= 2 * patience && age >= STRONG_DOUBT_PATIENCE) return DOUBT_STRONG;
    bool is_thin = timing->samples < SAMPLES_TO_TRUST || timing->size_ratio > TRUSTED_SIZE_RATIO ||
                   timing->size_ratio * TRUSTED_SIZE_RATIO < 1;
    if (!is_thin && age < patience) return DOUBT_NONE;
    return timing->streak == 0 ? DOUBT_STORED : is_thin ? DOUBT_THIN : DOUBT_MILD;
}

struct estimate estimate_at(const weft_machine *machine, const weft_job *job, int place)
{
    struct estimate best = {.ns = -1}, doubted = {0};
    weft_timing timing;
    for (unsigned version = 0; machine->timing(job, place, version, &timing); version++) {
        if (timing.ruled_out) continue;
        struct estimate estimate = {
            .ns = timing.ns, .version = (uint8_t)version, .doubt = (uint8_t)doubt_of(&timing)};
        if (estimate.ns >= 0 && (best.ns < 0 || estimate.ns < best.ns)) best = estimate;
        if (estimate.doubt && (!doubted.doubt || estimate.ns < doubted.ns)) doubted = estimate;
    }
    if (!doubted.doubt) return best;
    doubted.ns = best.ns;
    return doubted;
}

void estimate_times(const weft_machine *machine, const weft_job *job, uint32_t places, int count,
                    struct estimate *estimates)
{
    for (int place = 0; place < count; place++) {
        struct estimate time = places >> place & 1 ? estimate_at(machine, job, place) : (struct estimate){0};
        estimates[place].ns = time.ns;
        estimates[place].version = time.version;
        estimates[place].doubt = time.doubt;
    }
}

int estimate_transfers(const weft_machine *machine, const weft_job *job, int count,
                       struct estimate *estimates)
{
    weft_need needs[WEFT_MAX_PLACES];
    int effort = machine->needs(job, needs);
    for (int place = 0; place < count; place++) {
        estimates[place].transfer_ns = (float)needs[place].ns;
        estimates[place].is_remote = needs[place].remote > 0;
    }
    return effort;
}
