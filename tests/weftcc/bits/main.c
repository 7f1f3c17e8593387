/* usage: bits cpu|opencl SCALE */
#include "bits.h"

#include <math.h>
#include <string.h>
#include <weft/skeletons.h>

void bits_print(const char *name, const void *data, size_t bytes)
{
    require(weft_wait() == WEFT_OK);
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < bytes; i++) hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    printf("%s %016llx\n", name, (unsigned long long)hash);
}

static void choice_check(const weft_reducer *op, double a, double b, double expected)
{
    double one = a, other = b;
    op->combine(&one, &b, 1);
    op->combine(&other, &a, 1);
    require(isnan(expected) ? isnan(one) && isnan(other) : one == expected && other == expected);
    require(!signbit(one) == !signbit(expected) && !signbit(other) == !signbit(expected));
}

int main(int argc, char **argv)
{
    require(argc == 3);
    require(weft_skeletons_on(strcmp(argv[1], "cpu") == 0 ? WEFT_CPU : WEFT_OPENCL) == WEFT_OK);
    choice_check(&weft_min_f64, 1, 2, 1);
    choice_check(&weft_max_f64, 1, 2, 2);
    choice_check(&weft_min_f64, 1, NAN, NAN);
    choice_check(&weft_max_f64, -NAN, NAN, NAN);
    choice_check(&weft_min_f64, 0.0, -0.0, -0.0);
    choice_check(&weft_max_f64, 0.0, -0.0, 0.0);
    int scale = (int)strtol(argv[2], NULL, 10);
    arithmetic_try();
    loops_try(scale);
    folds_try(scale);
    require(weft_shutdown() == WEFT_OK);
    return EXIT_SUCCESS;
}
