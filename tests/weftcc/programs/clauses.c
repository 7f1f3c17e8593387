/* The clauses that are not about the program's sections, and variables that tasks reach by address. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { COUNT = 40, WIDTH = 16 };

#pragma weft task scratch(work [0:n]) out(*result) device(cpu, opencl) name("a \"b\" %s */ \\")
static void squares_sum(int n, long *work, long *result)
{
    for (int i = 0; i < n; i++) work[i] = (long)i * i;
    *result = 0;
    for (int i = 0; i < n; i++) *result += work[n - 1 - i];
}

static void scratch(void)
{
    long work[COUNT], sums[COUNT], rows[2][WIDTH], total = 0;
    for (int k = 0; k < COUNT; k++) {
        squares_sum(k + 1, work, &sums[k]);
#pragma weft task scratch(rows) inout(sums[k]) if (k % 8)
        {
            for (int i = 0; i < WIDTH; i++) rows[1][i] = k + i;
            for (int i = 0; i < WIDTH; i++) sums[k] += rows[1][i];
        }
    }
#pragma weft wait
    for (int k = 0; k < COUNT; k++) total += sums[k] * k;
    printf("scratch %ld\n", total);
}

typedef struct link {
    struct link *next;
    int value;
} link;

static void shared(void)
{
    link links[COUNT], *last = NULL;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    atomic_int visits = 0;
    int total = 0;
    for (int k = 0; k < COUNT; k++) links[k] = (link){k + 1 < COUNT ? &links[k + 1] : NULL, k};
    for (link *at = links; at; at = at->next) {
#pragma weft task shared(at, total) shared(last)
        {
            visits++;
            pthread_mutex_lock(&lock);
            total += at->value;
            if (!at->next) last = at;
            pthread_mutex_unlock(&lock);
        }
    }
#pragma weft wait
    printf("shared %d %d %d\n", (int)visits, total, last ? last->value : -1);
}

static _Thread_local int turns;

static void statics(void)
{
    static int cells[1], *cell = cells;
    for (int k = 0; k < COUNT; k++) {
#pragma weft task inout(turns) reduce(+: cell[0:1])
        cell[0] += ++turns;
    }
#pragma weft wait
    printf("statics %d %d\n", turns, cells[0]);
}

#pragma weft task
static void local_types(int from)
{
    enum { SIDES = 2 };
    typedef struct {
        int at[SIDES];
    } corner;
    struct box {
        corner low, high;
    };
    struct box box = {{{from, 2}}, {{0}}};
    corner step = {{10, 20}};
#pragma weft task inout(box)
    for (int i = 0; i < SIDES; i++) box.high.at[i] = box.low.at[i] + step.at[i] + (int)sizeof(corner);
#pragma weft wait
    printf("types %d %d\n", box.high.at[0], box.high.at[1]);
}

int main(void)
{
    scratch();
    shared();
    statics();
    local_types(1);
    return 0;
}
