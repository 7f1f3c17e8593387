/* n bodies that all attract each other. The result is twice their kinetic energy. */
#include "steps.h"

#include <math.h>
#include <weft/skeletons.h>

typedef struct vector {
    float x, y, z;
} vector;

static void create(float *x, float *y, float *z, float *mass, weft_rng rng, float n)
{
    *x = weft_uniformf(&rng), *y = weft_uniformf(&rng), *z = weft_uniformf(&rng);
    *mass = (1 + weft_uniformf(&rng)) / n;
}

static float gap(float own, float other)
{
    return other - own;
}

static vector pull(float x, float y, float z, float mass)
{
    float squared = x * x + y * y + z * z + 0.01F, scale = mass / (squared * sqrtf(squared));
    return (vector){x * scale, y * scale, z * scale};
}

static vector add(vector a, vector b)
{
    return (vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static double advance(float *x, float *y, float *z, float mass, vector *v, vector a, float dt)
{
    *v = add(*v, (vector){a.x * dt, a.y * dt, a.z * dt});
    *x += v->x * dt, *y += v->y * dt, *z += v->z * dt;
    return mass * (v->x * v->x + v->y * v->y + v->z * v->z);
}

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 8192, 10, weft_drain);
    weft_array_of(float) x = weft_new(x, .size = {run.n}), y = weft_new(y, .size = {run.n}),
                         z = weft_new(z, .size = {run.n}), mass = weft_new(mass, .size = {run.n});
    weft_array_of(vector) v = weft_new(v, .size = {run.n}), a = weft_new(a, .size = {run.n});
    double energy = 0;
    weft_each(create, x, y, z, mass, weft_random(1), run.n);
    while (steps_next(&run)) {
        weft_fold(weft_by_row(a), add, (vector){0, 0, 0},
                  weft_map(pull, weft_pairs(gap, x, x), weft_pairs(gap, y, y), weft_pairs(gap, z, z),
                           weft_across(mass)));
        weft_sum(&energy, weft_map(advance, x, y, z, mass, v, a, 0.001));
    }
    weft_free(x, y, z, mass, v, a);
    return weft_wait() || steps_report(&run, energy);
}
