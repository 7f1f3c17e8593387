#include "inlining.h"

/* A profile's notes. Racing updates may lose a sample, which does no harm. */
enum { MEAN_NS, DEBT_NS, HISTORY };
/* HISTORY counts the first samples, and has a bit for a kernel that has been seen to submit tasks. */
enum { FIRST_SAMPLES = 7, IS_PARENT = 8 };

static const int64_t grade_limits_ns[GRADE_LONG] = {130, 2000, 20000, 2000000};

/* About what a task costs more for going through a queue. */
enum { QUEUING_NS = 250 };
/* With this backlog for each worker, a submitter of short tasks is far enough ahead to run some itself. */
enum { PLENTY_PER_WORKER = 28 };
/* No window holds back a recursion, whose parents have few children each. So with this many more, a child
 * runs inline however long it is. */
enum { EXCESS_BACKLOG = 1024 };
/* A cheap task behind a queued one has to be queued too, which could go on for ever. So the submitter catches
 * up after this many, and then at ever longer intervals. */
enum { FIRST_CATCH_UP = 32, LONGEST_CATCH_UP_INTERVAL = 32768 };

#define load(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
/* All workers read a profile, so it is written only to change it. */
#define update(field, value) \
    (load(field) == (value) ? (void)0 : __atomic_store_n(&(field), value, __ATOMIC_RELAXED))

static enum grade grade_of(int64_t ns)
{
    enum grade grade = GRADE_CHEAP;
    while (grade < GRADE_LONG && ns >= grade_limits_ns[grade]) grade++;
    return grade;
}

enum grade profile_grade(const weft_profile *profile)
{
    int64_t history = load(profile->notes[HISTORY]);
    return history == 0 || (history & IS_PARENT) ? GRADE_MODERATE : grade_of(load(profile->notes[MEAN_NS]));
}

bool profile_may_be_long(const weft_profile *profile)
{
    enum { LEAST_SHARE = 32 };
    int64_t long_ns = grade_limits_ns[GRADE_MODERATE];
    return profile_grade(profile) == GRADE_LONG || (load(profile->notes[DEBT_NS]) >= long_ns &&
                                                    load(profile->notes[MEAN_NS]) >= long_ns / LEAST_SHARE);
}

int64_t profile_mean_ns(const weft_profile *profile)
{
    return (load(profile->notes[HISTORY]) & FIRST_SAMPLES) < 2 ? -1 : load(profile->notes[MEAN_NS]);
}

bool profile_is_erratic(const weft_profile *profile)
{
    return (load(profile->notes[HISTORY]) & IS_PARENT) || load(profile->notes[DEBT_NS]) > 0;
}

/* A first call often pays for page faults and for a library's start, so its time counts only until the next.
 */
static int64_t next_mean(int64_t mean, int64_t samples, const weft_sample *sample)
{
    /* Long tasks may be few among short ones, so they are remembered for longer. */
    enum { MEMORY = 4, LONG_MEMORY = 16, NOISE_NS = 30 };
    int64_t ns = sample->ns;
    if (samples < FIRST_SAMPLES) return samples == 0 ? ns : mean + (ns - mean) / samples;
    bool agrees = grade_of(ns) == grade_of(mean) && ns < 2 * mean + NOISE_NS && mean < 2 * ns + NOISE_NS;
    bool counts = sample->weight || (grade_of(ns) > GRADE_SHORT && profile_is_brief(sample->profile));
    return counts && !agrees ? mean + (ns - mean) / (grade_of(mean) > GRADE_SHORT ? LONG_MEMORY : MEMORY)
                             : mean;
}

/* A long task that was queued counts too, since it shows what running inline would have lost. */
static int64_t next_debt(int64_t debt, const weft_sample *sample)
{
    if (grade_of(sample->ns) > GRADE_SHORT) return sample->ns > 2 * debt ? sample->ns : debt;
    debt -= (int64_t)sample->weight * QUEUING_NS;
    return debt > 0 ? debt : 0;
}

void inlining_timed(void *state, const weft_sample *sample)
{
    const weft_machine *machine = state;
    weft_profile *profile = sample->profile;
    int64_t history = load(profile->notes[HISTORY]), samples = history & FIRST_SAMPLES;
    history = (history + (samples < FIRST_SAMPLES)) | (sample->is_parent ? IS_PARENT : 0);
    int64_t mean = next_mean(load(profile->notes[MEAN_NS]), samples, sample);
    /* A parent runs inline only while no worker is idle, and a lone worker keeps nobody waiting. */
    bool bets = !(history & IS_PARENT) && machine->workers > 1 && samples > 0;
    int64_t debt = bets ? next_debt(load(profile->notes[DEBT_NS]), sample) : 0;

    bool brief = samples == FIRST_SAMPLES && grade_of(mean) <= GRADE_SHORT && debt == 0;
    bool cheap = brief && grade_of(mean) == GRADE_CHEAP && !(history & IS_PARENT);
    uint8_t inlining = cheap || (sample->cpu_only && machine->workers == 1) ? WEFT_INLINE_ALWAYS
                       : brief && sample->cpu_only                          ? WEFT_INLINE_IF_STOCKED
                                                                            : WEFT_INLINE_ASK;
    update(profile->notes[HISTORY], history);
    update(profile->notes[MEAN_NS], mean);
    update(profile->notes[DEBT_NS], debt);
    update(profile->brief, brief);
    update(profile->inlining, inlining);
}

static enum weft_route route_of_cheap(size_t misses)
{
    bool is_due = (misses & (misses - 1)) == 0 || misses % LONGEST_CATCH_UP_INTERVAL == 0;
    return misses >= FIRST_CATCH_UP && is_due ? WEFT_ROUTE_CATCH_UP : WEFT_ROUTE_INLINE;
}

enum weft_route inlining_route(const weft_machine *machine, struct sharing *sharing,
                               const weft_submission *submission, long backlog, bool *stocked)
{
    const weft_profile *profile = submission->profile;
    if (backlog < 0) return WEFT_ROUTE_QUEUE;
    /* A priority orders nothing while a worker is idle. */
    if (submission->priority)
        return profile_is_brief(profile) && profile_grade(profile) == GRADE_CHEAP &&
                       machine->has_idle_worker()
                   ? WEFT_ROUTE_INLINE
                   : WEFT_ROUTE_QUEUE;
    long plenty = (long)PLENTY_PER_WORKER * machine->workers;
    if (!profile_is_brief(profile)) {
        bool is_alone = machine->workers == 1 && !submission->feeds_others;
        bool piles_up = submission->depth > 0 && backlog - (long)submission->live >= plenty + EXCESS_BACKLOG;
        return submission->cpu_only && (is_alone || piles_up) ? WEFT_ROUTE_INLINE : WEFT_ROUTE_QUEUE;
    }
    enum grade grade = profile_grade(profile);
    if (grade == GRADE_CHEAP) return route_of_cheap(submission->misses);
    if (!submission->cpu_only) return WEFT_ROUTE_QUEUE;
    bool is_parent = grade > GRADE_SHORT;
    if (!is_parent && sharing_is_solo(sharing, machine, submission, grade == GRADE_SMALL))
        return route_of_cheap(submission->misses);
    if (machine->workers == 1) return WEFT_ROUTE_INLINE;

    /* With no live sibling, the backlog is all of coarser tasks. */
    if (submission->depth > 0 && (is_parent || submission->live == 0)) {
        *stocked = backlog >= STOCK && !machine->has_idle_worker();
        return *stocked ? WEFT_ROUTE_INLINE : WEFT_ROUTE_QUEUE;
    }
    return backlog >= plenty ? WEFT_ROUTE_INLINE : WEFT_ROUTE_QUEUE;
}
