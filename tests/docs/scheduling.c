#include "expect.h"
#include <weft/scheduler.h>

#include "scheduling/timed.inc"

int main(void)
{
    weft_profile profile = {0};
    my_timed(NULL, &(weft_sample){.profile = &profile, .ns = 5000});
    my_timed(NULL, &(weft_sample){.profile = &profile, .ns = 50});
    expect(profile.inlining == WEFT_INLINE_ALWAYS);
    my_timed(NULL, &(weft_sample){.profile = &profile, .ns = 5000});
    my_timed(NULL, &(weft_sample){.profile = &profile, .ns = 50});
    expect(profile.inlining == WEFT_INLINE_ASK);
}
