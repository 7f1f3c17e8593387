#include "suite.h"

typedef struct particle {
    double place;
    short kind;
    long marks[2];
} particle;

struct options {
    bool negates;
    int offset;
};

static long thrice(long x)
{
    return 3 * x;
}

static long blend(long x, long y, int weight, struct options options, bool adds)
{
    return (options.negates ? -x : x) + (adds ? weight * thrice(y) : 0) + options.offset;
}

static long located(long x, int i, size_t j, long k, size_t position)
{
    return x + 3L * i + 5 * (long)j + 7 * k + 11 * (long)position;
}

static particle particle_make(long x, weft_rng rng)
{
    return (particle){weft_uniform(&rng), (short)x, {(long)(weft_rng_bits(&rng) >> 40), x}};
}

static void particle_split(particle *p, const long *in, long *out, const long *table, long bonus)
{
    p->marks[0] += table[p->kind & 3] + bonus;
    *out = p->marks[0] + *in + (long)(p->place * 1024);
}

static long first_mark(const particle *p)
{
    return p->marks[0];
}

static void fused_try(const struct trial *trial, longs a, longs b)
{
    const struct options options = {true, 9};
    repeats_begin(trial);
    require_ok(weft_set(b, weft_map(located, a, weft_index(0), 0, 0, weft_position())));
    require_ok(weft_set(b, weft_zip(blend, weft_map(thrice, b), a, 2.5, options, 4)));
    repeats_end(trial);
    long *got = array_read(b);
    EACH_CELL (trial, x, y, z, i)
        require(got[i] ==
                blend(thrice(located(trial->plain[i], (int)x, 0, 0, i)), trial->plain[i], 2, options, true));
    free(got);
}

static void indices_try(const struct trial *trial, longs a, longs b)
{
    if (trial->in.dimensions < 3) return;
    const size_t *piece = weft_array_layout(b.array)->piece;
    repeats_begin(trial);
    require_ok(weft_set(
        b, weft_map(located, a, weft_local_index(0), weft_index(1), weft_local_index(2), weft_index(2))));
    repeats_end(trial);
    long *got = array_read(b);
    EACH_CELL (trial, x, y, z, i)
        require(got[i] == located(trial->plain[i], (int)(x % piece[0]), y, (long)(z % piece[2]), z));
    free(got);
}

/* A skeleton reads what a hand-written task leaves, with no wait in between. */
static void bonus_cpu(void *const *arg)
{
    weft_arg(arg, 0, long) = 17;
}

static void structs_try(const struct trial *trial, longs a, longs b)
{
    static weft_kernel bonus_set = {.name = "bonus", .cpu = bonus_cpu};
    static const long entries[] = {10, 200, 3000, 40000};
    weft_layout layout = trial->out;
    layout.element = sizeof(particle);
    weft_array_of(particle) particles = {weft_array_create(&layout)};
    longs table = weft_new(longs, .size = {4}, .spread = WEFT_REPLICATED);
    long bonus = 0, marks = -1, expected_marks = 0;
    repeats_begin(trial);
    require_ok(weft_scatter(table, entries, 4));
    require_ok(weft_task(&bonus_set, weft_out(&bonus, 1)));
    require_ok(weft_set(particles, weft_map(particle_make, a, weft_random(42))));
    require_ok(weft_each(particle_split, particles, a, b, weft_all(table), weft_result(bonus)));
    require_ok(weft_sum(&marks, weft_map(first_mark, particles)));
    repeats_end(trial);
    weft_free(particles, table);
    long *got = array_read(b);
    for (size_t i = 0; i < trial->count; i++) {
        particle p = particle_make(trial->plain[i], weft_rng_at(42, i));
        long out;
        particle_split(&p, &trial->plain[i], &out, entries, 17);
        require(got[i] == out);
        expected_marks += p.marks[0];
    }
    require(marks == expected_marks);
    free(got);
}

void maps_try(const struct trial *trial)
{
    longs a = input_new(trial, trial->in), b = array_new(trial->out);
    fused_try(trial, a, b);
    indices_try(trial, a, b);
    structs_try(trial, a, b);
    weft_free(a, b);
}
