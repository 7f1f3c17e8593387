/* What one fish does in Fish School Search (Bastos Filho and others 2008). The school looks for the minimum
 * of Styblinski and Tang's function. This is plain C, which the hand-written programs use too. */
#ifndef SCHOOL_H
#define SCHOOL_H

enum { DIMENSIONS = 32, HEAVIEST = 20 };

typedef struct fish {
    float at[DIMENSIONS], move[DIMENSIONS];
    float cost, gain, weight;
} fish;

/* A weighted sum of vectors. */
typedef struct blend {
    float sum[DIMENSIONS], weight;
} blend;

static inline float cost_at(const float *at)
{
    float cost = 0;
#pragma omp simd reduction(+ : cost)
    for (int d = 0; d < DIMENSIONS; d++) cost += (at[d] * at[d] - 16) * at[d] * at[d] + 5 * at[d];
    return cost / 2;
}

static inline void blend_add(blend *into, const blend *from)
{
    for (int d = 0; d < DIMENSIONS; d++) into->sum[d] += from->sum[d];
    into->weight += from->weight;
}

static inline blend blend_of(const float *vector, float weight)
{
    blend b;
    for (int d = 0; d < DIMENSIONS; d++) b.sum[d] = vector[d] * weight;
    b.weight = weight;
    return b;
}

static inline fish fish_hatch(weft_rng rng)
{
    fish f = {.weight = 1};
    for (int d = 0; d < DIMENSIONS; d++) f.at[d] = 10 * weft_uniformf(&rng) - 5;
    f.cost = cost_at(f.at);
    return f;
}

/* Tries a random move, and keeps it if it gains. */
static inline float fish_swim(fish *f, weft_rng rng, float reach)
{
    float tried[DIMENSIONS];
    for (int d = 0; d < DIMENSIONS; d++) f->move[d] = reach * (2 * weft_uniformf(&rng) - 1);
    for (int d = 0; d < DIMENSIONS; d++) tried[d] = f->at[d] + f->move[d];
    float gain = f->cost - cost_at(tried);
    if (gain > 0)
        for (int d = 0; d < DIMENSIONS; d++) f->at[d] = tried[d];
    return f->gain = gain > 0 ? gain : 0;
}

/* Returns its part of the school's drift. */
static inline blend fish_feed(fish *f, float best_gain)
{
    if (f->gain > 0 && f->weight < HEAVIEST) f->weight += f->gain / best_gain;
    return blend_of(f->move, f->gain);
}

/* Returns its part of the school's centre. */
static inline blend fish_drift(fish *f, const blend *drift)
{
    float scale = drift->weight > 0 ? 1 / drift->weight : 0;
    for (int d = 0; d < DIMENSIONS; d++) f->at[d] += drift->sum[d] * scale;
    return blend_of(f->at, f->weight);
}

/* A school that has gained weight contracts, and another spreads. Returns the new cost. */
static inline double fish_flock(fish *f, const blend *centre, float weight_before, weft_rng rng, float reach)
{
    float away[DIMENSIONS], squared = 1e-12F, scale = 1 / centre->weight;
#pragma omp simd reduction(+ : squared)
    for (int d = 0; d < DIMENSIONS; d++) {
        away[d] = f->at[d] - centre->sum[d] * scale;
        squared += away[d] * away[d];
    }
    scale = (centre->weight > weight_before ? -2.0F : 2.0F) * reach * weft_uniformf(&rng) / sqrtf(squared);
    for (int d = 0; d < DIMENSIONS; d++) f->at[d] += away[d] * scale;
    return f->cost = cost_at(f->at);
}

#endif
