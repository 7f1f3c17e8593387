/* With no argument it lists the cases. With one it runs that case. */
#include "cases.h"

#include <stdio.h>
#include <string.h>

/* Weft treats a region and a task differently once it has seen them. */
enum { ROUNDS = 3, MOST_CASES = 64 };

static struct {
    const char *name, *service;
    void (*run)(void);
} cases[MOST_CASES];
static int count;

void case_add(const char *name, const char *service, void (*run)(void))
{
    require(count < MOST_CASES);
    cases[count++] = (__typeof__(*cases)){name, service, run};
}

void case_fail(const char *what, const char *file, int line)
{
    fprintf(stderr, "FAILED: %s:%d: %s\n", file, line, what);
    _exit(EXIT_FAILURE);
}

bool is_on_weft(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "libweft-omp");
}

int main(int argc, char **argv)
{
    for (int i = 0; i < count; i++) {
        if (argc == 1) {
            printf("%s %s\n", cases[i].name, cases[i].service);
        } else if (strcmp(argv[1], cases[i].name) == 0) {
            for (int round = 0; round < ROUNDS; round++) cases[i].run();
            return EXIT_SUCCESS;
        }
    }
    return argc == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
