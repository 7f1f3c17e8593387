#include "support.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void *memory_get(size_t count, size_t size)
{
    void *memory;
    if (posix_memalign(&memory, 4096, count * size) != 0) errx(1, "out of memory");
    return memset(memory, 0, count * size);
}

char *text_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) errx(1, "out of memory");
    return text;
}

double number_parse(const char *text, const char *what, double least, double most)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= least && number <= most))
        errx(2, "%s must be a number from %g to %g, not \"%s\"", what, least, most, text);
    return number;
}

long integer_parse(const char *text, const char *what, long least, long most)
{
    double number = number_parse(text, what, (double)least, (double)most);
    if (number != (double)(long)number) errx(2, "%s must be a whole number, not \"%s\"", what, text);
    return (long)number;
}

size_t wait_period(int threads)
{
    const char *text = getenv("BENCH_WAIT_EVERY");
    return text ? (size_t)integer_parse(text, "BENCH_WAIT_EVERY", 0, 1000000) * (size_t)threads : 0;
}

uint64_t word_scramble(uint64_t word)
{
    for (int round = 0; round < 2; round++) {
        word = word * 0x9e3779b97f4a7c15U + 1;
        word ^= word >> 31;
    }
    return word;
}

uint64_t bytes_checksum(const void *bytes, size_t size)
{
    uint64_t sum = 0;
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        sum += word_scramble(word ^ word_scramble(at));
    }
    return sum;
}

static int samples_compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double samples_median(double *samples, int count)
{
    qsort(samples, count, sizeof *samples, samples_compare);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}
