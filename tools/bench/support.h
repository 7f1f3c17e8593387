/* What all the benchmark programs need. They exit with a message on any failure. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

double clock_seconds(void);

/* Zeroed and page-aligned, so that a layout is the same in every program. Freed by free(). */
void *memory_get(size_t count, size_t size);

char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* `what` names the number in the message for one that is malformed or out of range. */
double number_parse(const char *text, const char *what, double least, double most);
long integer_parse(const char *text, const char *what, long least, long most);

/* The tasks that a peer submits between two waits: BENCH_WAIT_EVERY for each thread, or else 0 for no wait.
 */
size_t wait_period(int threads);

/* A well-mixed hash that is one-to-one. */
uint64_t word_scramble(uint64_t word);

/* Of whole 64-bit words. */
uint64_t bytes_checksum(const void *bytes, size_t size);

/* Sorts the samples. */
double samples_median(double *samples, int count);

#ifdef __cplusplus
}
#endif

#endif
