/* Correct programs that a check could take for wrong, or could change. Every task is rehearsed. */
#include "planted.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { N = 32 };
static int x[2 * N];

KERNEL(fill_up_to)
{
    for (int *p = arg[0]; p < weft_arg(arg, 1, int *); p++) *p = 1;
}

KERNEL(fill_global)
{
    for (int i = 0; i < N; i++) x[i] = 2;
}

KERNEL(link_up)
{
    void **links = arg[0];
    for (int i = 0; i < N; i++) links[i] = &links[(i + 1) % N];
}

START_TEST(kernels_depend_on_addresses)
{
    static void *links[N];
    int on_stack[N];
    weft_task(&fill_up_to, weft_out(x, N), weft_value(x + N));
    weft_task(&fill_up_to, weft_out(on_stack, N), weft_value(on_stack + N));
    weft_task(&fill_global, weft_out(x, N));
    weft_task(&link_up, weft_out(links, N));
    assert_ok(weft_wait());
    ck_assert(x[N - 1] == 2 && on_stack[N - 1] == 1 && links[0] == &links[1]);
}

struct record {
    char tag;
    double weight;
    unsigned flag : 1, kind : 3;
    long double total;
};

KERNEL(describe)
{
    struct record *records = arg[0];
    for (int i = 0; i < N; i++) {
        records[i].tag = 'Z';
        records[i].weight = i;
        records[i].flag = 1;
        records[i].kind = i % 8;
        records[i].total = i;
    }
}

KERNEL(spell)
{
    unsigned char *bytes = arg[0];
    for (int i = 0; i < 256; i++) bytes[i] = (unsigned char)i;
}

START_TEST(outputs_have_padding_or_any_value)
{
    static struct record records[N];
    static unsigned char bytes[256];
    weft_task(&describe, weft_out(records, N));
    weft_task(&spell, weft_out(bytes, 256));
    assert_ok(weft_wait());
}

KERNEL(shift)
{
    memmove(arg[0], (int *)arg[0] + 1, N * sizeof(int));
}

START_TEST(other_accesses_declare_the_bytes)
{
    weft_task(&shift, weft_out(x, N), weft_in(x + 1, N));
    weft_task(&shift, weft_inout(x, N), weft_after(weft_in(x + N, 1)));
    assert_ok(weft_wait());
}

static int calls, *shared_calls, pipe_ends[2];

KERNEL(draw)
{
    weft_arg(arg, 0, int) = calls++ % weft_arg(arg, 1, int) == 0;
}

KERNEL(count_shared)
{
    weft_arg(arg, 0, int) = ++*shared_calls;
}

KERNEL(shout)
{
    weft_arg(arg, 0, int) = (int)write(pipe_ends[1], "!", 1);
}

START_TEST(side_effects_happen_once)
{
    shared_calls = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(pipe(pipe_ends), 0);
    for (int i = 0; i < 12; i++) weft_task(&draw, weft_out(x, 1), weft_value(2 + i / 4));
    weft_task(&count_shared, weft_out(x, 1));
    weft_task(&shout, weft_out(x, 1));
    assert_ok(weft_wait());
    char heard[8];
    ck_assert(calls == 12 && *shared_calls == 1 && read(pipe_ends[0], heard, sizeof heard) == 1);
}

KERNEL(add)
{
    weft_arg(arg, 0, int) += weft_arg(arg, 1, int);
}

KERNEL(set)
{
    weft_arg(arg, 0, int) = 1;
}

KERNEL(parent)
{
    int *out = arg[0], *scratch = arg[1], *sum = arg[2], local, *heap = malloc(sizeof *heap);
    int *const own[] = {&local, heap, scratch, out, out + 1};
    for (int i = 0; i < COUNT_OF(own); i++) {
        weft_task(&set, weft_out(own[i], 1));
        weft_task(&add, weft_inout(sum, 1), weft_in(own[i], 1));
        if (own[i] == &local) weft_wait();
    }
    weft_release(heap, 1, free);
}

START_TEST(parents_pass_on_what_they_have)
{
    static int sum;
    for (int i = 0; i < 4; i++)
        weft_task(&parent, weft_out(x + 2 * (size_t)i, 2), weft_scratch(sizeof(int)),
                  weft_reduce(&sum, 1, &weft_sum_i32));
    assert_ok(weft_wait());
    ck_assert_int_eq(sum, 20);
}

START_TEST(the_host_uses_what_it_was_handed)
{
    int *large = calloc(1 << 20, sizeof *large);
    weft_task(&add, weft_inout(large, 1 << 20), weft_value(1));
    weft_release(large, 1 << 20, free);
    weft_task(&set, weft_out(x, 1));
    x[1] = 5;
    assert_ok(weft_wait_on(weft_inout(x, 1)));
    x[0] = 6;
    assert_ok(weft_scope_begin());
    weft_task(&add, weft_inout(x, 1), weft_in(x + 1, 1));
    assert_ok(weft_scope_end());
    x[1] = x[0];
    weft_task(&add, weft_inout(x, 1), weft_in(x + 1, 1));
    assert_ok(weft_wait());
    ck_assert_int_eq(x[0], 22);
}

START_TEST(tasks_too_large_to_rehearse_still_run)
{
    enum { MANY = 70, PITCH = 1 << 27 };
    weft_item items[MANY] = {weft_inout(x, 1)};
    for (int i = 1; i < MANY; i++) items[i] = weft_value(i);
    assert_ok(weft_submit(&add, items, MANY));
    int *wide = mmap(NULL, (PITCH + 1) * sizeof *wide, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(wide, MAP_FAILED);
    weft_task(&add, weft_inout(x, 1), weft_value(2), weft_in2d(wide, 1, 2, PITCH));
    assert_ok(weft_wait());
    ck_assert_int_eq(x[0], 3);
}

KERNEL(peek)
{
    weft_arg(arg, 0, int) = weft_arg(arg, 1, int) = weft_arg(arg, 2, int);
}

START_TEST(the_surroundings_are_unmapped_and_waits_name_nothing)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(pages != MAP_FAILED && mprotect(pages + page, page, PROT_READ | PROT_WRITE) == 0);
    int *lone = (int *)(pages + page);
    weft_task(&peek, weft_out(lone, 1), weft_local(sizeof(int)), weft_value(4), weft_in(x, 0));
    assert_ok(weft_wait_on(weft_after(weft_in(lone, 1)), weft_in(x, 0)));
    assert_ok(weft_release(x, 0, NULL));
    assert_ok(weft_wait());
    ck_assert_int_eq(*lone, 4);
}

START_TEST(a_system_that_allows_no_rehearsal_gets_one_warning)
{
    if (!system_call_deny(_i ? SYS_prctl : SYS_process_vm_readv)) return;
    capture_begin();
    for (int i = 0; i < 3; i++) weft_task(&add, weft_inout(x, 1), weft_value(1));
    int status = weft_wait();
    const char *log = capture_end(), *warning = "leaves out rehearsals of CPU versions\n";
    assert_ok(status);
    ck_assert_int_eq(x[0], 3);
    assert_contains(log, warning);
    ck_assert_str_eq(strstr(log, warning), warning);
}

Suite *test_suite(void)
{
    Suite *suite = suite_of(
        "innocents",
        (const TTest *const[]){kernels_depend_on_addresses, outputs_have_padding_or_any_value,
                               other_accesses_declare_the_bytes, parents_pass_on_what_they_have,
                               the_host_uses_what_it_was_handed, tasks_too_large_to_rehearse_still_run,
                               the_surroundings_are_unmapped_and_waits_name_nothing, NULL});
    TCase *sealed = suite_add_case(suite, "sealed");
    tcase_set_tags(sealed, "sealed");
    tcase_add_test(sealed, side_effects_happen_once);
    TCase *denied = suite_add_case(suite, "denied");
    tcase_set_tags(denied, "sealed beyond-tsan"); /* its locks may end a sandbox before it can tell */
    tcase_add_loop_test(denied, a_system_that_allows_no_rehearsal_gets_one_warning, 0, 2);
    return suite;
}
