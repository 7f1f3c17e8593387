/* A program for ThreadSanitizer. Its argument names a dependence to forget, or "none". */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/deferred.h>

enum { CELLS = 16, ROUNDS = 20, MOST_WORKERS = 64 };
static const char *forgotten;
static int calls[MOST_WORKERS];

static int forgets(const char *what)
{
    return strcmp(forgotten, what) == 0;
}

static void add_cpu(void *const *arg)
{
    static _Thread_local int last;
    last = weft_arg(arg, 2, int)++;
    *weft_arg(arg, 0, int *) += *weft_arg(arg, 1, int *) + last;
}

static weft_kernel add = {.name = "add", .cpu = add_cpu};

/* Declares `count` elements of `from`. */
static void add_submit(int *to, const int *from, size_t count)
{
    weft_task(&add, weft_value(to), weft_value(from), weft_value(0), weft_inout(to, 1), weft_in(from, count));
}

static void tally_cpu(void *const *arg)
{
    calls[weft_worker_id()]++;
    weft_arg(arg, 1, int) = weft_arg(arg, 0, int);
    weft_arg(arg, 2, int) += weft_arg(arg, 1, int);
    weft_arg(arg, 3, int)++;
}

static void parent_cpu(void *const *arg)
{
    int *cell = arg[0], own = 1, *spare = calloc(1, sizeof *spare);
    add_submit(spare, &own, 1);
    weft_wait();
    own = *spare;
    add_submit(cell, spare, 1);
    weft_release(spare, 1, free);
}

static void scribble_cpu(void *const *arg)
{
    weft_arg(arg, 0, int) = 1;
}

static void fail_cpu(void *const *arg)
{
    weft_fail("on purpose, with %d", weft_arg(arg, 0, int));
}

static weft_kernel tally = {.name = "tally", .cpu = tally_cpu},
                   parent = {.name = "parent", .cpu = parent_cpu}, fail = {.name = "fail", .cpu = fail_cpu},
                   post = {.name = "post"};

struct letter {
    weft_deferred task;
    pthread_t carrier;
    int *cell;
};

static void *letter_carry(void *data)
{
    struct letter *letter = data;
    ++*letter->cell;
    weft_complete(&letter->task, NULL);
    return NULL;
}

static void letter_start(weft_deferred *task, const char *failure)
{
    (void)failure;
    pthread_create(&((struct letter *)task)->carrier, NULL, letter_carry, task);
}

static void *program_run(void *counts_calls)
{
    int cells[CELLS] = {0}, sum = 0, count = 0;
    struct letter letter = {.task.start = letter_start, .cell = cells};
    weft_scope_begin();
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 1; i < CELLS; i++) add_submit(&cells[i], &cells[i - 1], 1);
        for (int i = 0; i < CELLS; i += 4) weft_task(&parent, weft_inout(cells + i, 2));
        for (int i = 0; counts_calls && i < 4; i++)
            weft_task(&tally, weft_in(cells + i, 1), weft_scratch(4), weft_reduce(&sum, 1, &weft_sum_i32),
                      weft_commute(&count, 1));
        if (round == 1) weft_submit_deferred(&post, &letter.task, (weft_item[]){weft_inout(cells, 1)}, 1);
        weft_wait_on(weft_inout(cells + 2, CELLS - 2));
        memset(cells + 2, 0, (CELLS - 2) * sizeof *cells);
    }
    if (weft_scope_end() != 0) abort();
    pthread_join(letter.carrier, NULL);
    printf("%d %d %d\n", cells[0], sum, count);
    return NULL;
}

static void siblings_cpu(void *const *arg)
{
    int *pair = arg[0];
    add_submit(&pair[0], &pair[0], 1);
    add_submit(&pair[1], &pair[0], !forgets("sibling"));
}

int main(int argc, char **argv)
{
    static int a, b, c, pair[2];
    static weft_kernel siblings = {.name = "siblings", .cpu = siblings_cpu},
                       scribble = {.name = "scribble", .cpu = scribble_cpu};
    forgotten = argc > 1 ? argv[1] : "none";
    add_submit(&a, &c, !forgets("reader"));
    add_submit(&b, &a, !forgets("input"));
    add_submit(&c, &c, 1);
    weft_task(&siblings, weft_inout(pair, 2));
    for (int i = 0; i < 4; i++) weft_task(&scribble, weft_scratch(sizeof(int)));
    if (!forgets("wait")) weft_wait_on(weft_inout(&b, 1));
    b = 1;
    weft_task(&fail, weft_inout(&b, 1));
    if (weft_wait() != WEFT_ETASK) return 1;

    pthread_t other;
    pthread_create(&other, NULL, program_run, NULL);
    program_run(calls);
    pthread_join(other, NULL);
    return weft_shutdown();
}
