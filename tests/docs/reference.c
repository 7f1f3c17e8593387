#include "expect.h"

#include "reference/reducer.inc"

static void set_cpu(void *const *arg)
{
    weft_arg(arg, 1, uint32_t) |= 1U << weft_arg(arg, 0, int);
}

int main(void)
{
    static weft_kernel set = {.name = "set", .cpu = set_cpu};
    uint32_t bits = 1;
    for (int bit = 0; bit < 8; bit += 2) weft_task(&set, weft_value(bit), weft_reduce(&bits, 1, &bit_or));
    expect(weft_wait() == 0 && bits == 0x55);
}
