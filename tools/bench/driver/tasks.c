/* The rows on CPU tasks: Weft against whichever peer is fastest at the case. */
#include <math.h>
#include <string.h>

#include "driver/options.h"
#include "driver/rows.h"
#include "driver/trial.h"

/* The time that `threads` spend on a task beyond the sequential program's; with none, a task's whole time. */
static double cost_of(const double ns[RUNTIME_COUNT], int runtime, int threads)
{
    return threads ? threads * ns[runtime] - ns[SEQUENTIAL] : ns[runtime];
}

static int peer_best(const double ns[RUNTIME_COUNT], unsigned peers)
{
    int best = SEQUENTIAL;
    RUNTIME_EACH (peer, peers) {
        if (!isnan(ns[peer]) && (best == SEQUENTIAL || ns[peer] < ns[best])) best = peer;
    }
    return best;
}

/* Every peer runs once at its usual best. Those near the fastest are tuned, and go on to meet Weft. */
static struct duel duel_fight(const struct row *row, struct trial *trial, int threads)
{
    double ns[RUNTIME_COUNT];
    unsigned peers = options.runtimes >> OTHER << OTHER & ~(RECORDED_RIVALS | OPENMP_RIVALS | row->unsound);
    unsigned finalists = 0;
    trial_measure(trial, peers | RUNTIME_BIT(SEQUENTIAL), trial->whole && !options.quick ? 3 : 1, ns);
    double least = cost_of(ns, peer_best(ns, peers), threads);
    RUNTIME_EACH (peer, peers) {
        if (cost_of(ns, peer, threads) <= least + fabs(least)) finalists |= RUNTIME_BIT(peer);
    }
    trial_tune(trial, finalists);
    int repetitions = options.repetitions * (trial->whole && !options.quick ? 7 : 1);
    unsigned ours = options.runtimes & (RUNTIME_BIT(WEFT) | RUNTIME_BIT(SEQUENTIAL));
    ns[WEFT] = NAN;
    trial_measure(trial, finalists | ours, repetitions, ns);
    int best = peer_best(ns, finalists);
    return (struct duel){cost_of(ns, WEFT, threads), cost_of(ns, best, threads),
                         best != SEQUENTIAL || !threads ? runtime_name(best) : NULL};
}

void tasks_measure(const struct row *row, struct duel duels[2])
{
    struct trial trial = {.variables = row->variables, .runner = row->runner, .crowd = row->crowd};
    if (!row->tasks) {
        trial_set(&trial, 0.02, "%s", row->words);
        duels[0] = duel_fight(row, &trial, 0);
        return;
    }
    long tasks = options.quick ? row->tasks / 20 + 5 : row->tasks;
    if (!row->microseconds) {
        trial_set(&trial, 0.02, "%s %ld 0", row->words, tasks);
        duels[0] = duel_fight(row, &trial, 0);
    }
    trial_set(&trial, 0.02, "%s %ld %ld", row->words, row->microseconds ? tasks : tasks / 2,
              steps_of(row->microseconds ? row->microseconds : TASK_MICROSECONDS));
    duels[1] =
        duel_fight(row, &trial, row->width && row->width < options.threads ? row->width : options.threads);
}

void start_measure(const struct row *row, struct duel duels[2])
{
    struct trial trial = {.whole = true};
    trial_set(&trial, 0, "%s", row->words);
    duels[0] = duel_fight(row, &trial, 0);
}
