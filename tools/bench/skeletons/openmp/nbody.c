#include "../bodies.h"

#include <math.h>
#include <steps.h>

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 8192, 10, NULL);
    const size_t n = run.n;
    const float dt = 0.001F;
    float *x = bodies_create(n), *y = x + n, *z = y + n, *mass = z + n, *v = mass + n;
    while (steps_next(&run)) {
#pragma omp parallel for
        for (size_t i = 0; i < n; i++) {
            float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
            for (size_t j = 0; j < n; j++) {
                float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
                float squared = dx * dx + dy * dy + dz * dz + 0.01F,
                      scale = mass[j] / (squared * sqrtf(squared));
                ax += dx * scale, ay += dy * scale, az += dz * scale;
            }
            v[i] += ax * dt, v[n + i] += ay * dt, v[2 * n + i] += az * dt;
        }
#pragma omp parallel for simd
        for (size_t i = 0; i < 3 * n; i++) x[i] += v[i] * dt;
    }
    return steps_report(&run, bodies_energy(n, x));
}
