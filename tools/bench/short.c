/* An OpenMP program that is over at once. A runner's libraries take long to load, which would hide the cost
 * of one more. It takes a runner's THREADS and SECONDS, and then TASKS. The driver times the whole process.
 */
#include <err.h>
#include <stdio.h>

#include "support.h"

enum { NUMBERS = 1000 };

int main(int argc, char **argv)
{
    if (argc != 4) errx(2, "arguments: THREADS SECONDS TASKS");
    int threads = (int)integer_parse(argv[1], "THREADS", 1, 4096);
    long tasks = integer_parse(argv[3], "TASKS", 0, 1000000), sum = 0;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for reduction(+ : sum)
        for (int i = 0; i < NUMBERS; i++) sum += i;
#pragma omp master
        for (long i = 0; i < tasks; i++) {
#pragma omp task depend(inout : sum)
            sum++;
        }
    }
    if (sum != NUMBERS * (NUMBERS - 1) / 2 + tasks) errx(1, "wrong result: %ld on %d threads", sum, threads);
    printf("0 ns per task, checksum %lx\n", sum);
    return 0;
}
