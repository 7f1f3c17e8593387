/* Written for a CPU device: each item takes a run of fish. Totals stay on the device. */
#define HEAVIEST 20
#define EACH_FISH(f)                                                                   \
    for (ulong share = (n - 1) / get_global_size(0) + 1, i = get_global_id(0) * share, \
               end = min(i + share, n);                                                \
         i < end && (f = school + i); i++)

/* The 32 dimensions are two vectors. A blend's `weight` also holds the totals that are plain numbers. */
typedef struct {
    float at[32], move[32], cost, gain, weight;
} fish;
typedef struct {
    float16 low, high;
    float weight;
} blend;
enum { BEST_GAIN, DRIFT, CENTRE, COST, CENTRE_BEFORE };

#define GOLDEN 0x9e3779b97f4a7c15UL
#define MIX(z) \
    (z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9UL, z = (z ^ z >> 27) * 0x94d049bb133111ebUL, z ^= z >> 31)

static ulong rng_at(ulong seed, ulong position)
{
    seed += GOLDEN;
    seed = (MIX(seed) ^ position) + GOLDEN;
    return MIX(seed);
}

static float16 uniforms(ulong rng, ulong skipped)
{
    ulong16 z = rng + (skipped + (ulong16)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)) * GOLDEN;
    return convert_float16(convert_int16(MIX(z) >> 40)) * 0x1p-24f;
}

static float lanes_sum(float16 v)
{
    float8 eight = v.lo + v.hi;
    float4 four = eight.lo + eight.hi;
    return four.x + four.y + (four.z + four.w);
}

static float cost_at(float16 a, float16 b)
{
    return lanes_sum((a * a - 16) * a * a + 5 * a + (b * b - 16) * b * b + 5 * b) / 2;
}

static float fish_place(global fish *f, float16 low, float16 high)
{
    vstore16(low, 0, f->at), vstore16(high, 1, f->at);
    return f->cost = cost_at(low, high);
}

#define PASS(name)                                                                                     \
    kernel void name(ulong n, global fish *school, global blend *partials, global const blend *totals, \
                     ulong step)

PASS(hatch)
{
    global fish *f;
    EACH_FISH(f)
    {
        fish_place(f, 10 * uniforms(rng_at(0, i), 0) - 5, 10 * uniforms(rng_at(0, i), 16) - 5);
        f->weight = 1;
    }
}

PASS(swim)
{
    global fish *f;
    float best = 0, reach = 1 / (1 + (float)step);
    EACH_FISH(f)
    {
        ulong rng = rng_at(2 * step, i);
        float16 low = reach * (2 * uniforms(rng, 0) - 1), high = reach * (2 * uniforms(rng, 16) - 1);
        vstore16(low, 0, f->move), vstore16(high, 1, f->move);
        low += vload16(0, f->at), high += vload16(1, f->at);
        float gain = f->cost - cost_at(low, high);
        if (gain > 0) vstore16(low, 0, f->at), vstore16(high, 1, f->at);
        f->gain = gain > 0 ? gain : 0;
        best = gain > best ? gain : best;
    }
    partials[get_global_id(0)].weight = best;
}

PASS(feed)
{
    global fish *f;
    blend b = {0};
    EACH_FISH(f)
    {
        if (f->gain > 0 && f->weight < HEAVIEST) f->weight += f->gain / totals[BEST_GAIN].weight;
        b.low += vload16(0, f->move) * f->gain, b.high += vload16(1, f->move) * f->gain, b.weight += f->gain;
    }
    partials[get_global_id(0)] = b;
}

PASS(drift)
{
    global fish *f;
    blend b = {0}, by = totals[DRIFT];
    float scale = by.weight > 0 ? 1 / by.weight : 0;
    EACH_FISH(f)
    {
        float16 low = vload16(0, f->at) + by.low * scale, high = vload16(1, f->at) + by.high * scale;
        vstore16(low, 0, f->at), vstore16(high, 1, f->at);
        b.low += low * f->weight, b.high += high * f->weight, b.weight += f->weight;
    }
    partials[get_global_id(0)] = b;
}

PASS(flock)
{
    global fish *f;
    blend centre = totals[CENTRE];
    float cost = 0, reach = (centre.weight > totals[CENTRE_BEFORE].weight ? -2 : 2) / (1 + (float)step);
    centre.low /= centre.weight, centre.high /= centre.weight;
    EACH_FISH(f)
    {
        float16 low = vload16(0, f->at), high = vload16(1, f->at), a = low - centre.low,
                b = high - centre.high;
        float scale =
            reach * uniforms(rng_at(2 * step + 1, i), 0).s0 / sqrt(lanes_sum(a * a + b * b) + 1e-12f);
        cost += fish_place(f, low + a * scale, high + b * scale);
    }
    partials[get_global_id(0)].weight = cost;
}

kernel void total(ulong count, global const blend *partials, global blend *totals, int which)
{
    blend b = {0};
    for (ulong i = 0; i < count; i++) {
        b.low += partials[i].low, b.high += partials[i].high;
        b.weight = which == BEST_GAIN ? max(b.weight, partials[i].weight) : b.weight + partials[i].weight;
    }
    if (which == CENTRE) totals[CENTRE_BEFORE] = totals[CENTRE];
    totals[which] = b;
}
