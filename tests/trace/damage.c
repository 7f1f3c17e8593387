/* A trace that is cut, damaged or nonsense. FUZZ_ROUNDS and FUZZ_SEED make the fuzzer run longer. */
#include "fixture.h"

#include "tools/weft/export/formats.h"
#include "tools/weft/report/page.h"

enum { ROUNDS = 6, TASKS_PER_ROUND = 4, TASKS = ROUNDS * TASKS_PER_ROUND };

static uint8_t *sample;
static gsize sample_bytes;

static void device_script(struct trace_stream *driver, trace_task_id task, uint64_t time, const char *data)
{
    weft_copy up = {{&up, 0, 0, 0}, {NULL, (uintptr_t)data, 0, 0}, 64, 1, 1},
              down = {up.from, up.to, 64, 1, 1};
    trace_state(driver, time, TRACE_STATE_PREPARING, 0);
    trace_copy(driver, time + 1, 0, time, &up);
    trace_launch(driver, time + 2, task, 0, WEFT_REASON_FASTEST, time, 1);
    trace_copy(driver, time + 3, 0, time, &down);
    trace_done(driver, time + 10, 0, time, TRACE_UPLOADS, 0, 0);
    trace_done(driver, time + 20, 0, time, TRACE_KERNELS, 5, 2);
    trace_done(driver, time + 30, 0, time, TRACE_DOWNLOADS, 0, 0);
    trace_evict(driver, time + 31, 0, (uintptr_t)data, 64);
}

/* Has every kind of record, in many blocks. Its addresses are never used, and the same in every run. */
static void sample_create(void)
{
    char *data = (char *)0x10000;
    struct trace_stream *main = script_begin(2), *worker = trace_stream_open(), *driver = trace_stream_open();
    trace_worker(main, 0, 1, 1, 0);
    trace_device(main, 0, 0, &(weft_device_info){.name = "device"});
    for (uint64_t time = 1000; time <= 1000UL * ROUNDS; time += 1000) {
        trace_pass(main, time, TRACE_CALL_SCOPE_BEGIN);
        trace_begin(worker, time + 10,
                    SUBMIT(main, time + 1, &other, weft_inout2d(data, 4, 4, 8), weft_priority(1)), 1, 0);
        script_run(worker, SUBMIT(worker, time + 20, &nothing, weft_commute(data, 4)), 1, time + 30,
                   time + 40);
        trace_wait_on(worker, time + 50, WEFT_LIST_(weft_in(data, 2)));
        trace_resume(worker, time + 60);
        trace_end(worker, time + 70);
        trace_state(worker, time + 80, TRACE_STATE_SLEEPING, 1);
        device_script(driver, SUBMIT(main, time + 2, &other, weft_inout(data, 64), weft_grid(8)), time + 100,
                      data);
        trace_task_id last = SUBMIT(main, time + 3, &nothing, weft_in3d(data + 1, 2, 2, 2, 4, 16));
        trace_wait(main, time + 4, time % 2000 ? TRACE_CALL_SCOPE_END : TRACE_CALL_WAIT);
        script_run(main, last, 0, time + 200, time + 300);
        trace_resume(main, time + 310);
        trace_stream_flush(main);
        trace_stream_flush(driver);
        trace_stream_flush(worker);
    }
    ck_assert_uint_eq(script_finish()->task_count, TASKS);
    ck_assert(g_file_get_contents(TRACE_FILE, (char **)&sample, &sample_bytes, NULL));
}

static void sample_free(void)
{
    g_free(sample);
}

/* Runs all that the commands do, and returns the number of tasks, or -1 with `message` set. */
static long digest(const uint8_t *data, size_t bytes, enum trace_ending *ending, const char **message)
{
    static FILE *sink;
    if (!sink) sink = fopen("/dev/null", "w");
    g_autoptr(GError) error = NULL;
    void *exact = g_memdup2(data, bytes); /* so that a sanitizer sees a read past the end */
    struct trace *trace = trace_parse(exact, bytes, !ending && bytes % 4 == 0, &error);
    g_free(exact);
    *message = trace ? "" : g_intern_string(error->message);
    if (!trace) return -1;
    struct graph *graph = graph_derive(trace);
    if (!ending) {
        struct analysis *analysis = analysis_create(trace, graph);
        struct findings findings = findings_draw(analysis);
        page_write(sink, analysis, &findings);
        findings_clear(&findings);
        analysis_free(analysis);
        format_writer *const writers[] = {perfetto_export, paje_export, dot_export, csv_export};
        for (int i = 0; i < COUNT_OF(writers); i++) writers[i](sink, trace, graph);
    } else {
        *ending = trace->ending;
    }
    long tasks = trace->task_count;
    graph_free(graph);
    trace_free(trace);
    return tasks;
}

START_TEST(a_cut_or_a_wrong_byte_keeps_what_came_before)
{
    long before = -1;
    for (size_t at = 0; at < sample_bytes; at++) {
        enum trace_ending cut = TRACE_CUT, damaged = TRACE_CUT;
        const char *message;
        long tasks = digest(sample, at, &cut, &message);
        bool sound =
            tasks >= before && cut != TRACE_WHOLE &&
            (tasks >= 0 || strstr(message, at ? "cut short" : "empty") || strstr(message, "not closed"));
        sample[at] ^= 1 << at % 8;
        sound &= digest(sample, sample_bytes, &damaged, &message) == tasks && damaged != TRACE_WHOLE;
        sound &= tasks >= 0 || strstr(message, at < 8 ? "not a Weft trace" : "damaged");
        sample[at] ^= 1 << at % 8;
        if (!sound) ck_abort_msg("at byte %zu: %ld tasks, %s", at, tasks, message);
        before = tasks;
    }
    ck_assert_int_eq(before, TASKS);
}
END_TEST

START_TEST(a_later_version_is_refused)
{
    struct trace_header *header = (struct trace_header *)sample;
    const char *message;
    header->version++;
    header->sum = trace_header_sum(header);
    ck_assert_int_eq(digest(sample, sample_bytes, NULL, &message), -1);
    assert_contains(message, "format version 2, and this weft reads version 1");
}
END_TEST

/* Has `edit` change each block's records, and gives the block a right sum again. */
static GByteArray *sample_edit(void (*edit)(GByteArray *records, GRand *random), GRand *random)
{
    GByteArray *edited = g_byte_array_append(g_byte_array_new(), sample, sizeof(struct trace_header));
    struct trace_block block;
    for (size_t at = edited->len; at < sample_bytes;) {
        memcpy(&block, sample + at, sizeof block);
        g_autoptr(GByteArray) records =
            g_byte_array_append(g_byte_array_new(), sample + at + sizeof block, block.bytes);
        at += sizeof block + block.bytes;
        if (block.bytes) edit(records, random);
        block.bytes = records->len;
        block.sum = trace_block_sum(&block, records->data);
        g_byte_array_append(g_byte_array_append(edited, (uint8_t *)&block, sizeof block), records->data,
                            records->len);
    }
    return edited;
}

static void unknown_add(GByteArray *records, GRand *random)
{
    (void)random;
    g_byte_array_prepend(records, (const uint8_t[]){200, 4, 0, TRACE_SUBMIT, 1, 0}, 6);
}

START_TEST(unknown_records_are_skipped)
{
    g_autoptr(GByteArray) edited = sample_edit(unknown_add, NULL);
    const char *message;
    enum trace_ending ending = TRACE_CUT;
    ck_assert_int_eq(digest(edited->data, edited->len, &ending, &message), TASKS);
    ck_assert_int_eq(ending, TRACE_WHOLE);
}
END_TEST

static void records_mutate(GByteArray *records, GRand *random)
{
    for (int left = g_rand_int_range(random, -4, 4); left > 0; left--) {
        uint8_t record[2 + 10 * TRACE_NUMBER_BYTES] = {(uint8_t)g_rand_int_range(random, 1, TRACE_EVICT + 1)},
                                *end = record + 2;
        if (g_rand_boolean(random)) {
            records->data[g_rand_int_range(random, 0, (int)records->len)] =
                (uint8_t)(g_rand_int(random) >> g_rand_int_range(random, 22, 32));
            continue;
        }
        for (int fields = g_rand_int_range(random, 0, 10); fields > 0; fields--) {
            uint64_t number = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
            end = trace_number_put(
                end, number >> g_rand_int_range(random, g_rand_int_range(random, 0, 5) ? 62 : 0, 64));
        }
        record[1] = (uint8_t)(end - record - 2);
        (g_rand_boolean(random) ? g_byte_array_prepend : g_byte_array_append)(records, record,
                                                                              (guint)(end - record));
    }
}

static long setting_or(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : otherwise;
}

START_TEST(nonsense_with_right_sums_does_no_harm)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)setting_or("FUZZ_SEED", 1));
    long rounds = setting_or("FUZZ_ROUNDS", 500), readable = 0;
    for (long round = 0; round < rounds; round++) {
        g_autoptr(GByteArray) edited = sample_edit(records_mutate, random);
        const char *message;
        readable += digest(edited->data, edited->len, NULL, &message) > 0;
    }
    ck_assert_int_gt(readable, rounds / 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("damage");
    TCase *tests = suite_add_traced_case(suite, "sample");
    tcase_add_checked_fixture(tests, sample_create, sample_free);
    tcase_add_test(tests, a_cut_or_a_wrong_byte_keeps_what_came_before);
    tcase_add_test(tests, a_later_version_is_refused);
    tcase_add_test(tests, unknown_records_are_skipped);
    tcase_add_test(tests, nonsense_with_right_sums_does_no_harm);
    return suite;
}
