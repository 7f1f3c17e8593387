/* The cache of built programs saves builds, and never changes a result. */
#include "folder.h"
#include "rig.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* With a typedef, so that its size has to come from the cache too. */
#define ANSWER "\ntypedef int number; kernel void answer(number n, global int *out) { *out = n + ANSWER; }"

static weft_kernel kernel = {.name = "answer", .opencl = "#define ANSWER 41" ANSWER};

/* Runs the kernel on a newly opened device. */
static int answer_get(const char *cache)
{
    assert_accepted(rig_try_open((weft_device_host){.cache = folder_path(cache)}));
    int answer[2] = {0};
    void *out = rig_buffer(answer, sizeof answer);
    assert_accepted(LAUNCH(&kernel, GRID(1), VALUE(int, 1), WRITES(out, int, 1, 1)));
    assert_refused(LAUNCH(&kernel, GRID(1), VALUE(float, 1), WRITES(out, int, 1, 1)), WEFT_EINVAL,
                   "\"number n\", of 4 bytes");
    rig_fetch(answer, out, sizeof answer);
    rig_close();
    return answer[1];
}

static char entry_path[PATH_MAX];

static size_t entries_count(void)
{
    glob_t found = {0};
    glob(folder_path("cache/deep/programs/*"), 0, NULL, &found);
    size_t count = found.gl_pathc;
    if (count) snprintf(entry_path, sizeof entry_path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static struct stat entry_stat(void)
{
    struct stat about;
    ck_assert_uint_eq(entries_count(), 1);
    ck_assert_int_eq(stat(entry_path, &about), 0);
    return about;
}

/* A rebuilt program is renamed over the old file. */
static bool run_rebuilds(void)
{
    ino_t before = entry_stat().st_ino;
    uint64_t builds = gpu_layer_count().builds;
    ck_assert_int_eq(answer_get("cache/deep"), 42);
    bool rebuilt = entry_stat().st_ino != before;
    if (gpu_layer_is_active()) ck_assert_int_eq(gpu_layer_count().builds > builds, rebuilt);
    return rebuilt;
}

static void entry_flip(long offset)
{
    FILE *file = fopen(entry_path, "r+b");
    ck_assert_ptr_nonnull(file);
    fseek(file, offset, SEEK_SET);
    int byte = fgetc(file);
    fseek(file, offset, SEEK_SET);
    fputc(byte ^ 1, file);
    fclose(file);
}

START_TEST(a_damaged_file_is_replaced)
{
    ck_assert_int_eq(answer_get("cache/deep"), 42);
    ck_assert(!run_rebuilds());
    const long size = entry_stat().st_size, lengths[] = {20, size / 2};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        ck_assert_int_eq(truncate(entry_path, lengths[i]), 0);
        ck_assert(run_rebuilds());
    }
    const long format = 13, key = 60, offsets[] = {format, key, entry_stat().st_size / 2};
    for (int i = 0; i < COUNT_OF(offsets); i++) {
        entry_flip(offsets[i]);
        ck_assert(run_rebuilds());
    }
    ck_assert(!run_rebuilds());
}
END_TEST

START_TEST(a_changed_include_or_option_is_noticed)
{
    char options[PATH_MAX + 32], file[PATH_MAX];
    snprintf(file, sizeof file, "%s", folder_write("answer.cl", "#include <outer.cl>" ANSWER));
    snprintf(options, sizeof options, "-DSTEP=1 -I %s", folder_path("headers"));
    kernel = (weft_kernel){.name = "answer", .file = file, .options = options};
    folder_write("headers/outer.cl", "#include \"inner.cl\"");
    folder_write("headers/inner.cl", "#define ANSWER 10 * STEP");
    ck_assert_int_eq(answer_get("cache/deep"), 11);
    folder_write("headers/inner.cl", "#define ANSWER 20 * STEP");
    ck_assert_int_eq(answer_get("cache/deep"), 21);
    options[sizeof "-DSTEP"] = '2';
    ck_assert_int_eq(answer_get("cache/deep"), 41);
    ck_assert_uint_eq(entries_count(), 3);

    /* Only the compiler knows which file this is, so the program is not kept. */
    folder_write("answer.cl", "#define NAME \"beside.cl\"\n#include NAME" ANSWER);
    folder_write("beside.cl", "#define ANSWER 6");
    ck_assert_int_eq(answer_get("cache/deep"), 7);
    ck_assert_uint_eq(entries_count(), 3);
}
END_TEST

START_TEST(a_folder_that_cannot_be_written_costs_only_the_build)
{
    folder_write("plain", "not a folder");
    ck_assert_int_eq(answer_get("plain/cache"), 42);
    ck_assert_int_eq(mkdir(folder_path("locked"), S_IRUSR | S_IXUSR), 0);
    ck_assert_int_eq(answer_get("locked"), 42);
}
END_TEST

START_TEST(processes_share_a_cache)
{
    enum { PROCESSES = 3 };
    for (int i = 0; i < PROCESSES; i++)
        if (check_fork() == 0) _exit(answer_get("cache/deep") == 42 ? 0 : 1);
    for (int i = 0, status; i < PROCESSES; i++) ck_assert(wait(&status) > 0 && status == 0);
    ck_assert(!run_rebuilds());
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cache");
    TCase *tcase = suite_add_case(suite, "cache");
    tcase_add_checked_fixture(tcase, folder_create, folder_remove);
    tcase_add_test(tcase, a_damaged_file_is_replaced);
    tcase_add_test(tcase, a_changed_include_or_option_is_noticed);
    tcase_add_test(tcase, a_folder_that_cannot_be_written_costs_only_the_build);
    tcase_add_test(tcase, processes_share_a_cache);
    return suite;
}
