#define DT 0.001f

static float lanes_sum(float8 v)
{
    return dot(v.lo + v.hi, (float4)1);
}

/* Written for a CPU device, with explicit vectors. */
kernel void accelerate(ulong n, global float *x)
{
    global float *y = x + n, *z = y + n, *mass = z + n, *v = mass + n;
    ulong i = get_global_id(0), j = 0;
    if (i >= n) return;
    float8 ax = 0, ay = 0, az = 0;
    for (; j + 8 <= n; j += 8) {
        float8 dx = vload8(0, x + j) - x[i], dy = vload8(0, y + j) - y[i], dz = vload8(0, z + j) - z[i];
        float8 squared = dx * dx + dy * dy + dz * dz + 0.01f,
               scale = vload8(0, mass + j) / (squared * sqrt(squared));
        ax += dx * scale, ay += dy * scale, az += dz * scale;
    }
    float3 a = {lanes_sum(ax), lanes_sum(ay), lanes_sum(az)};
    for (; j < n; j++) {
        float3 gap = {x[j] - x[i], y[j] - y[i], z[j] - z[i]};
        float squared = dot(gap, gap) + 0.01f;
        a += gap * mass[j] / (squared * sqrt(squared));
    }
    v[i] += a.x * DT, v[n + i] += a.y * DT, v[2 * n + i] += a.z * DT;
}

kernel void advance(ulong n, global float *x)
{
    ulong i = get_global_id(0);
    if (i < 3 * n) x[i] += x[4 * n + i] * DT;
}
