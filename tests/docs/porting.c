#include "expect.h"

static double with_openmp(int n, const double *x, const double *y)
{
    double sum = 0;
#include "porting/openmp.inc"
    return sum;
}

static double with_weft(int n, int block, const double *x, const double *y)
{
    double sum = 0;
#include "porting/blocks.inc"
    return sum;
}

int main(void)
{
    const double x[] = {1, 2, 3}, y[] = {4, 5, 6};
    expect(with_openmp(3, x, y) == 32 && with_weft(3, 2, x, y) == 32);
}
