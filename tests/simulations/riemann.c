#include "riemann.h"

#include <math.h>

static const double g = 1.4;

static double sound_of(gas s)
{
    return sqrt(g * s.p / s.rho);
}

static gas mirror_of(gas s)
{
    return (gas){s.rho, -s.u, s.p};
}

/* Behind the left-going shock or fan that takes `s` to the pressure p. */
static gas wave_cross(gas s, double p)
{
    if (p > s.p) {
        double rho = s.rho * ((g + 1) * p + (g - 1) * s.p) / ((g - 1) * p + (g + 1) * s.p);
        return (gas){rho, s.u - sqrt((p - s.p) * (1 / s.rho - 1 / rho)), p};
    }
    gas behind = {s.rho * pow(p / s.p, 1 / g), 0, p};
    behind.u = s.u + 2 / (g - 1) * (sound_of(s) - sound_of(behind));
    return behind;
}

gas riemann_star(gas left, gas right)
{
    double low = 1e-20, high = 1e20;
    for (int i = 0; i < 64; i++) {
        double p = sqrt(low * high);
        *(wave_cross(left, p).u > -wave_cross(mirror_of(right), p).u ? &low : &high) = p;
    }
    return wave_cross(left, low);
}

static gas side_sample(gas s, gas star, double speed)
{
    if (star.p > s.p) return speed < (star.rho * star.u - s.rho * s.u) / (star.rho - s.rho) ? s : star;
    if (speed < s.u - sound_of(s)) return s;
    if (speed > star.u - sound_of(star)) return star;
    double sound = (2 * sound_of(s) + (g - 1) * (s.u - speed)) / (g + 1);
    return wave_cross(s, s.p * pow(sound / sound_of(s), 2 * g / (g - 1)));
}

gas riemann_sample(gas left, gas right, double speed)
{
    gas star = riemann_star(left, right);
    if (speed < star.u) return side_sample(left, star, speed);
    return mirror_of(side_sample(mirror_of(right), wave_cross(mirror_of(right), star.p), -speed));
}
