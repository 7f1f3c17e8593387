/* Statement tasks: what is shared, what is copied, and where they may stand. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft.h>

#define N 8
#define WHOLE(array) array [0:N]
#define UPDATES(variable) _Pragma(SPELL(weft task inout(variable)))
#define SPELL(words) #words

static void dawdle(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
}

typedef struct state {
    int n;
    double sum, most, *values;
} state;

static void copies(int n)
{
    typedef long local_type;
    enum { LOCAL_CONSTANT = 3 };
    static int kept = 5;
    int weights[3] = {1, 2, 3}, sized[n], i;
    register int quick = 4;
    state s = {.n = 10};
    long result = 0;
    for (i = 0; i < n; i++) sized[i] = i;
    UPDATES(result)
    dawdle();
#pragma weft task inout(result) /* in(never) */ // out(never)
    for (i = 0; i < n; i++)
        result += (local_type)weights[i % LOCAL_CONSTANT] * sized[i] + s.n + quick + kept +
                  (long)sizeof weights + (long)sizeof sized;
    weights[1] = sized[1] = s.n = quick = -1000;
#pragma weft wait
    printf("copies %ld %d\n", result, weights[1] + sized[1] + s.n + quick);
}

static double *front, *back;
static double total;

static void globals(void)
{
    double one[N] = {1, 2, 3, 4, 5, 6, 7, 8}, two[N];
    front = one, back = two;
    for (int step = 0; step < 3; step++) {
#pragma weft task in(WHOLE(front)) out(WHOLE(back))
        {
            dawdle();
            for (int i = 0; i < N; i++) back[i] = front[i] + front[(i + 1) % N];
        }
        double *swapped = front;
        front = back, back = swapped;
    }
    for (int i = 0; i < N; i++)
#pragma weft task in(front[i]) reduce(+: total)
        total += front[i];
#pragma weft wait
    printf("globals %g\n", total);
    front = back = NULL;
}

static void members(void)
{
    double values[N] = {3, 1, 4, 1, 5, 9, 2, 6};
    state s = {N, 0, 0, values}, *p = &s;
#pragma weft task inout(p->values[0:p->n])
    for (int i = 0; i < p->n; i++) p->values[i] *= 2;
    for (int half = 0; half < 2; half++) {
#pragma weft task in(s.values[half * 4:4]) reduce(+: s.sum) reduce(max: s.most)
        for (int i = half * 4; i < half * 4 + 4; i++) {
            s.sum += s.values[i];
            if (s.values[i] > s.most) s.most = s.values[i];
        }
    }
#pragma weft wait
    printf("members %g %g\n", s.sum, s.most);
}

static void nesting(int rows, int columns, int grid[rows][columns])
{
    int sum = 0;
    const char *where = NULL;
    rows = 2;
#pragma weft task inout(grid[0:rows][1:], sum) out(where)
    {
        for (int j = 0; j < rows; j++) {
#pragma weft task out(grid[j][1:columns - 1])
            for (int i = 1; i < columns; i++) grid[j][i] = 10 * j + i;
#pragma weft task in(grid[j][columns - 1]) inout(sum) if (j > 0)
            sum += grid[j][columns - 1];
        }
#pragma weft wait
        assert(sum > 0);
        where = __func__;
    }
#pragma weft wait
    printf("%s %d\n", where, sum);
}

static void placement(int choice)
{
    int value = 0;
    if (choice)
#pragma weft task inout(value)
        value += 1;
    else
#pragma weft task inout(value)
        value += 2;
    switch (choice) {
    case 0:
#pragma weft task inout(value)
        do {
            if (value % 2) continue;
            if (value > 50) break;
        } while (++value < 100);
        break;
    default:
#pragma weft wait
        value *= 7;
    }
#if 0
#pragma weft task nonsense(
#endif
#pragma weft wait
    printf("placement %d\n", value);
}

static void bytes(void)
{
    void *block = calloc(N, 1);
    char text[N] = "";
#pragma weft task out(((char *)block)[2:3])
    memcpy((char *)block + 2, "ab", 3);
#pragma weft task in(((char *)block)[2:3]) out(text)
    memcpy(text, (char *)block + 2, 3);
#pragma weft wait
    printf("bytes %s\n", text);
    free(block);
}

int main(void)
{
    int grid[3][5] = {{0}};
    copies(5);
    globals();
    members();
    nesting(3, 5, grid);
    placement(0);
    placement(1);
    bytes();
}
