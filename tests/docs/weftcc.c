#include "expect.h"

#include "weftcc/saxpy.inc"
#include "weftcc/version.inc"

int main(void)
{
    float x[] = {1, 2, 3, 4, 5}, y[5] = {0};
    expect(step(5, x, y) == 30);
}
