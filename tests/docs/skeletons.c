#include "expect.h"

#include <math.h>
#include <weft/skeletons.h>

static float noise(weft_rng rng)
{
    return weft_uniformf(&rng);
}

static float distance(float a, float b)
{
    return fabsf(a - b);
}

static float diffuse(const float u[3][3], float rate)
{
    return u[1][1] + rate * (u[0][1] + u[2][1] + u[1][0] + u[1][2] - 4 * u[1][1]);
}

int main(void)
{
    size_t nx = 30, ny = 20;
    float moved;
#include "skeletons/heat.inc"
    weft_maximum(&moved, weft_zip(distance, u, v));
    weft_free(u, v);
    expect(weft_wait() == 0 && change > 0.1F && fabsf(change - moved) < 1e-5F);
}
