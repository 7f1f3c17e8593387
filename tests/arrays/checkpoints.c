/* Checkpoints in one process: what is kept, and what becomes of damage. restarts.sh tries several ranks. */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <support.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weft/arrays.h>
#include <weft/deferred.h>

enum { COUNT = 5 * 4 * 3 };

static char root[] = "/tmp/weft-checkpoints-XXXXXX";
static weft_array *array;

static weft_array *array_create(size_t piece, enum weft_spread spread)
{
    return weft_array_create(&(weft_layout){.element = sizeof(int),
                                            .size = {5, 4, 3},
                                            .piece = {piece, piece, piece},
                                            .spread = spread,
                                            .halo = {1}});
}

static void setup(void)
{
    ck_assert(mkdtemp(root) && chdir(root) == 0);
    array = array_create(2, WEFT_BLOCK);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void teardown(void)
{
    weft_array_destroy(array);
    weft_shutdown();
    nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

/* Nothing waits between saves, so each must take the array as it is at its place in the program. */
static void save_steps(int last)
{
    static int sources[8][COUNT];
    for (int step = 1; step <= last; step++) {
        for (int i = 0; i < COUNT; i++) sources[step][i] = 100 * step + i;
        weft_array_scatter(array, weft_in(sources[step], COUNT), 0);
        assert_ok(
            weft_checkpoint_save("a/b", weft_whole(array), weft_value(step), weft_in(sources[step], 1)));
    }
    assert_ok(weft_wait());
}

static int restore(weft_array *into, int *step)
{
    int first;
    return weft_checkpoint_restore("a/b", weft_whole(into), weft_out(step, 1), weft_out(&first, 1));
}

static void assert_holds(weft_array *a, int step)
{
    int values[COUNT];
    weft_array_gather(a, weft_out(values, COUNT), 0);
    assert_ok(weft_wait());
    for (int i = 0; i < COUNT; i++)
        if (values[i] != 100 * step + i) ck_abort_msg("element %d is %d at step %d", i, values[i], step);
}

static void assert_restores(weft_array *into, int expected)
{
    int step = 0;
    ck_assert_int_eq(restore(into, &step), 1);
    ck_assert_int_eq(step, expected);
    assert_holds(into, expected);
}

static void byte_flip(const char *path, off_t offset, int bits)
{
    int file = open(path, O_RDWR);
    char byte;
    ck_assert(pread(file, &byte, 1, offset) == 1);
    byte = (char)(byte ^ bits);
    ck_assert(pwrite(file, &byte, 1, offset) == 1 && close(file) == 0);
}

START_TEST(the_newest_comes_back_in_any_layout)
{
    int step = -1;
    ck_assert_int_eq(restore(array, &step), 0);
    ck_assert_int_eq(step, -1);
    save_steps(5);
    ck_assert(access("a/b/checkpoint-000004", F_OK) == 0 && access("a/b/checkpoint-000003", F_OK) != 0);
    weft_array *other = array_create(3, _i);
    assert_restores(other, 5);
    weft_array_destroy(other);
}
END_TEST

START_TEST(damage_anywhere_falls_back_on_the_one_before)
{
    const char *path = "a/b/checkpoint-000002/rank-0";
    struct stat status;
    save_steps(2);
    ck_assert(stat(path, &status) == 0);
    capture_begin();
    for (off_t offset = 0; offset < status.st_size; offset++) {
        byte_flip(path, offset, 1 << offset % 8);
        assert_restores(array, 1);
        byte_flip(path, offset, 1 << offset % 8);
    }
    assert_contains(capture_end(), "passing over a damaged checkpoint");
    assert_restores(array, 2);
    ck_assert(truncate(path, status.st_size - 1) == 0);
    assert_restores(array, 1);
    ck_assert(unlink(path) == 0);
    assert_restores(array, 1);
}
END_TEST

START_TEST(an_unusable_one_is_an_error_and_changes_nothing)
{
    int step = -1;
    save_steps(2);
    assert_fails(weft_checkpoint_restore("a/b", weft_whole(array)), WEFT_EINVAL,
                 "it has 3 items, and the program asks for 1");
    weft_wait();
    weft_array *wider = weft_array_create(&(weft_layout){.element = sizeof(int), .size = {COUNT}});
    assert_fails(restore(wider, &step), WEFT_EINVAL,
                 "item 1 has 5 x 4 x 3 elements of 4 bytes, and the program's has 60 x 1 x 1");
    weft_array_destroy(wider);
    weft_wait();

    for (int offset = 8; offset <= 12; offset += 4) byte_flip("a/b/checkpoint-000002/rank-0", offset, 2);
    assert_fails(restore(array, &step), WEFT_EINVAL, "it has version 3 of the format");
    weft_wait();
    ck_assert(truncate("a/b/checkpoint-000002/rank-0", 0) == 0 &&
              truncate("a/b/checkpoint-000001/rank-0", 1200) == 0);
    assert_fails(restore(array, &step), WEFT_EINVAL, "no checkpoint there is whole");
    assert_fails(weft_wait(), WEFT_EINVAL, "cut short");
    ck_assert_int_eq(step, -1);
    assert_holds(array, 2);
}
END_TEST

static void fail_cpu(void *const *arg)
{
    (void)arg;
    weft_fail("no luck");
}

START_TEST(a_failed_state_is_never_committed)
{
    static weft_kernel unlucky = {.name = "unlucky", .cpu = fail_cpu};
    int step = 9;
    save_steps(1);
    weft_array_task(&unlucky, weft_piece_inout(array, 3));
    assert_ok(weft_checkpoint_save("a/b", weft_whole(array), weft_value(step), weft_value(step)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    assert_restores(array, 1);
    ck_assert(glob("a/b/partial-*", 0, NULL, &(glob_t){0}) == GLOB_NOMATCH);
}
END_TEST

START_TEST(mistakes_are_named)
{
    int step = 1;
    assert_fails(weft_checkpoint_save("", weft_whole(array)), WEFT_EINVAL, "name is empty");
    assert_fails(weft_checkpoint_save("a", weft_piece_in(array, 0)), WEFT_EINVAL, "item 1 is no weft_whole");
    assert_fails(weft_checkpoint_restore("a", weft_whole(array), weft_value(step)), WEFT_EINVAL,
                 "item 2 is no weft_whole or weft_out");
    weft_wait();
    ck_assert(close(creat("file", 0600)) == 0);
    assert_ok(weft_checkpoint_save("file", weft_whole(array)));
    assert_fails(weft_wait(), WEFT_ETASK, "-000001/rank-0: Not a directory");
    assert_fails(weft_checkpoint_restore("file", weft_whole(array)), WEFT_EINVAL, "Not a directory");
}
END_TEST

/* As if the program had closed the descriptor of that file, and then got the number for its own. */
static int descriptor_take_over(const char *pattern)
{
    glob_t found;
    struct stat wanted, status;
    ck_assert(glob(pattern, 0, NULL, &found) == 0 && stat(found.gl_pathv[0], &wanted) == 0);
    globfree(&found);
    int number = 0, file = open("own", O_WRONLY | O_CREAT, 0600);
    while (fstat(number, &status) != 0 || status.st_dev != wanted.st_dev || status.st_ino != wanted.st_ino)
        ck_assert_int_lt(++number, 1024);
    ck_assert(dup2(file, number) == number && close(file) == 0);
    return number;
}

START_TEST(the_program_may_close_the_descriptor_of_the_lock)
{
    save_steps(1);
    int own = descriptor_take_over("a/b/.lock");
    save_steps(2);
    assert_restores(array, 2);
    weft_array_destroy(array);
    assert_ok(weft_wait());
    array = array_create(2, WEFT_BLOCK);
    ck_assert_int_eq(close(own), 0);
}
END_TEST

#define PARTIAL_FILE "a/partial-*/rank-0"

static void gate_start(weft_deferred *task, const char *failure)
{
    (void)task, (void)failure;
}

static weft_deferred gate = {.start = gate_start};

static int gate_poll(void)
{
    glob_t found;
    if (glob(PARTIAL_FILE, 0, NULL, &found) != 0) return 0;
    globfree(&found);
    weft_complete(&gate, NULL);
    return 1;
}

static void take_over_cpu(void *const *arg)
{
    *(int *)arg[0] = descriptor_take_over(PARTIAL_FILE);
}

/* With one worker, the task behind the gate runs after the save has opened its file, and before it writes. */
START_TEST(a_save_fails_if_the_program_closes_its_descriptor)
{
    static weft_poller poller = {.poll = gate_poll};
    static weft_kernel gate_kernel = {.name = "gate"},
                       take_over = {.name = "take over", .cpu = take_over_cpu};
    int own = -1;
    weft_array_destroy(array);
    assert_ok(weft_shutdown());
    assert_ok(weft_init(&(weft_config){.workers = 1}));
    array = array_create(2, WEFT_BLOCK);
    gate.poller = &poller;
    assert_ok(weft_submit_deferred(&gate_kernel, &gate, (weft_item[]){weft_out(&own, 1)}, 1));
    weft_task(&take_over, weft_inout(&own, 1));
    assert_ok(weft_checkpoint_save("a", weft_in(&own, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "Bad file descriptor");
    ck_assert_int_eq(lseek(own, 0, SEEK_END), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("checkpoints");
    TCase *tcase = suite_add_case(suite, "checkpoints");
    tcase_add_checked_fixture(tcase, setup, teardown);
    tcase_add_loop_test(tcase, the_newest_comes_back_in_any_layout, WEFT_BLOCK, WEFT_REPLICATED + 1);
    tcase_add_test(tcase, damage_anywhere_falls_back_on_the_one_before);
    tcase_add_test(tcase, an_unusable_one_is_an_error_and_changes_nothing);
    tcase_add_test(tcase, a_failed_state_is_never_committed);
    tcase_add_test(tcase, mistakes_are_named);
    tcase_add_test(tcase, the_program_may_close_the_descriptor_of_the_lock);
    tcase_add_test(tcase, a_save_fails_if_the_program_closes_its_descriptor);
    return suite;
}
