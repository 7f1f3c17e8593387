#include "example.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft.h>

/* Keeps the product of two options from overflowing, and any one of them within an int. */
#define LARGEST_OPTION (1UL << 30)

static bool number_parse(const char *argument, const example_option *option)
{
    size_t length = strlen(option->name);
    if (strncmp(argument, option->name, length) != 0 || argument[length] != '=') return false;
    char *end;
    unsigned long value = strtoul(argument + length + 1, &end, 10);
    if (*end || value < 1 || value > LARGEST_OPTION) return false;
    *option->value = value;
    return true;
}

static bool place_parse(const char *argument, int *on)
{
    if (strcmp(argument, "on=any") == 0)
        *on = WEFT_CPU | WEFT_OPENCL;
    else if (strcmp(argument, "on=cpu") == 0)
        *on = WEFT_CPU;
    else if (strcmp(argument, "on=opencl") == 0)
        *on = WEFT_OPENCL;
    else
        return false;
    return true;
}

static void usage_print(FILE *out, const char *program, const example_option *options, bool has_place)
{
    fprintf(out, "usage: %s", program);
    for (const example_option *option = options; option->name; option++)
        fprintf(out, " [%s=%zu]", option->name, *option->value);
    fprintf(out, "%s\nNumbers go from 1 to %lu.\n", has_place ? " [on=any|cpu|opencl]" : "", LARGEST_OPTION);
    fprintf(out, "example: WEFT_STATS=1 %s %s=%zu\n", program, options->name, *options->value);
}

void example_parse(int argc, char **argv, const example_option *options, int *on)
{
    if (on) *on = WEFT_CPU | WEFT_OPENCL;
    for (int i = 1; i < argc; i++) {
        bool known = on && place_parse(argv[i], on);
        for (const example_option *option = options; option->name && !known; option++)
            known = number_parse(argv[i], option);
        if (known) continue;

        bool wants_help = strcmp(argv[i], "--help") == 0;
        if (!wants_help) fprintf(stderr, "cannot use \"%s\"\n", argv[i]);
        usage_print(wants_help ? stdout : stderr, argv[0], options, on != NULL);
        exit(wants_help ? EXIT_SUCCESS : 2);
    }
}

void *example_allocate(size_t count, size_t size)
{
    enum { PAGE = 4096 };
    void *memory;
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) && posix_memalign(&memory, PAGE, bytes) == 0)
        return memset(memory, 0, bytes);
    fprintf(stderr, "no memory for %zu elements of %zu bytes\n", count, size);
    exit(EXIT_FAILURE);
}

void example_require(int status)
{
    if (status == WEFT_OK) return;
    fprintf(stderr, "error: %s\n", weft_error());
    exit(EXIT_FAILURE);
}

int example_report(size_t wrong, size_t checked)
{
    if (wrong) {
        printf("WRONG: %zu of %zu values\n", wrong, checked);
        return EXIT_FAILURE;
    }
    printf("all %zu values are right\n", checked);
    return EXIT_SUCCESS;
}

double example_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double example_noise(size_t index)
{
    uint64_t bits = index + 1;
    for (int round = 0; round < 3; round++) {
        bits *= 0x9e3779b97f4a7c15U;
        bits ^= bits >> 32;
    }
    return (double)(bits >> 11) * 0x1p-53;
}
