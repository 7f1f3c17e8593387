#ifndef BENCH_CHAIN_H
#define BENCH_CHAIN_H

static inline float entry(int i)
{
    return (float)(i % 7);
}

static inline float scaled(float x)
{
    return 0.5F * x - 1;
}

static inline float squared(float x)
{
    return x * x;
}

static inline float clipped(float x)
{
    return x < 2 ? x : 2;
}

static inline double widened(float x)
{
    return x;
}

#endif
