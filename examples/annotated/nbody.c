/* Bodies that pull on each other. The structs, the constant and the helper functions go to the device along
 * with the loops that use them.
 * usage: nbody [BODIES [BLOCK [STEPS]]] */
#include "arguments.h"

#include <math.h>

#define SOFTENING 0.01

typedef struct vector {
    double x, y, z;
} vector;

typedef struct body {
    vector position;
    double mass;
} body;

static vector add_scaled(vector a, double factor, vector b)
{
    return (vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static double squared(vector v)
{
    return v.x * v.x + v.y * v.y + v.z * v.z;
}

static void pull(vector *acceleration, const body *on, const body *from)
{
    vector apart = add_scaled(from->position, -1, on->position);
    double distance = sqrt(squared(apart) + SOFTENING);
    *acceleration = add_scaled(*acceleration, from->mass / (distance * distance * distance), apart);
}

#pragma weft task in(bodies[0:n]) inout(velocities[first:count]) device(cpu, opencl)
static void accelerate(int n, const body *bodies, vector *velocities, int first, int count, double dt)
{
#pragma weft for
    for (int i = first; i < first + count; i++) {
        vector acceleration = {0, 0, 0};
        for (int j = 0; j < n; j++) pull(&acceleration, &bodies[i], &bodies[j]);
        velocities[i] = add_scaled(velocities[i], dt, acceleration);
    }
}

#pragma weft task in(velocities[0:count]) inout(bodies[0:count])
static void move(int count, body *bodies, const vector *velocities, double dt)
{
    for (int i = 0; i < count; i++) bodies[i].position = add_scaled(bodies[i].position, dt, velocities[i]);
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1, 4096), block = argument(argc, argv, 2, 512),
        steps = argument(argc, argv, 3, 10);
    body *bodies = allocate(n, sizeof *bodies);
    vector *velocities = allocate(n, sizeof *velocities);
    for (int i = 0; i < n; i++) bodies[i] = (body){{sin(i), cos(3.0 * i), sin(7.0 * i)}, 1.0 / n};

    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < n; i += block)
            accelerate(n, bodies, velocities, i, i + block < n ? block : n - i, 0.01);
        for (int i = 0; i < n; i += block)
            move(i + block < n ? block : n - i, bodies + i, velocities + i, 0.01);
    }

    double energy = 0;
#pragma weft task in(bodies[0:n], velocities[0:n]) inout(energy)
    for (int i = 0; i < n; i++) energy += bodies[i].mass * squared(velocities[i]) / 2;
#pragma weft wait
    printf("kinetic energy %.12g\nthe first body is at x = %.12g\n", energy, bodies[0].position.x);
    free(bodies);
    free(velocities);
}
