/* The built-in policies' plans for recorded graphs, on made-up times and a made-up clock. */
#include "support.h"

#include "scheduler/repeats.h"
#include "scheduler/ws.h"

enum { NODES = 8, US = 1000, TICK_NS = 100 };

static int64_t clock_ns;
static void (*at_5_us)(void);

static int64_t tick(void)
{
    if ((clock_ns += TICK_NS) == 5L * US && at_5_us) at_5_us();
    return clock_ns;
}

static weft_machine machine = {.workers = 2, .neighbours = (const int[]){1, 0}, .now = tick};

/* ---- One sweep of independent tasks ---- */

static weft_profile profile;
static weft_kind kind = {.profile = &profile, .tasks = NODES};
static weft_node nodes[NODES];
static weft_outline outline = {&kind, 1, .repetitions = 1000, nodes, NODES};
static weft_turn turns[NODES];

static void node_time(int node, int us)
{
    repeats_timed(&machine,
                  &(weft_sample){&profile, (int64_t)us * US, .cpu_only = true, .node = &nodes[node]});
}

static void plan_make(void)
{
    ck_assert_int_eq(repeats_choose(&machine, &outline), WEFT_REPEAT_BY_NEW_PLAN);
    ck_assert(repeats_plan(&machine, &outline, &(weft_plan){.turns = turns}));
}

static void first_plan_make(void)
{
    for (int i = 0; i < 8; i++) repeats_timed(&machine, &(weft_sample){&profile, 2L * US, .cpu_only = true});
    plan_make();
}

static int tasks_at(int home)
{
    int count = 0;
    for (int i = 0; i < NODES; i++) count += turns[i].home == home;
    return count;
}

START_TEST(a_task_that_is_always_longer_gets_a_worker_to_itself)
{
    first_plan_make();
    ck_assert_int_eq(tasks_at(0), NODES / 2);
    for (int i = 0; i < 4 * NODES; i++) node_time(i % NODES, i % NODES ? 1 : NODES - 1);
    plan_make();
    ck_assert_int_eq(tasks_at(0), 1);
    for (int i = 0; i < 1000; i++) ck_assert_int_eq(repeats_choose(&machine, &outline), WEFT_REPEAT_BY_PLAN);
}
END_TEST

START_TEST(times_that_keep_changing_leave_the_plan_alone)
{
    first_plan_make();
    for (int repetition = 0; repetition < 100; repetition++) {
        for (int i = 0; i < NODES; i++) node_time(i, 1 << (repetition + i) % 3);
        ck_assert_int_eq(repeats_choose(&machine, &outline), WEFT_REPEAT_BY_PLAN);
    }
}
END_TEST

START_TEST(a_plan_for_one_worker_is_soon_dropped_if_its_tasks_turn_long)
{
    weft_plan plan = {.turns = turns};
    nodes[NODES - 1] = (weft_node){.predecessors = (const uint32_t[]){0, NODES - 2}, .predecessor_count = 2};
    for (int i = 0; i < 8; i++) repeats_timed(&machine, &(weft_sample){&profile, 10, .cpu_only = true});
    ck_assert(repeats_plan(&machine, &outline, &plan));
    ck_assert_int_eq(tasks_at(0), NODES);
    size_t epoch = (size_t)NODES << plan.lead_log, serial = epoch;
    do {
        for (size_t i = 0; i < epoch; i++) node_time((int)(i % NODES), 1000);
        serial += epoch;
    } while (repeats_choose(&machine, &outline) == WEFT_REPEAT_BY_PLAN);
    ck_assert_uint_le(serial, 512);
}
END_TEST

/* ---- Stealing a strand ---- */

static void *ws;
static weft_job jobs[3];

static void push_home(int job, int home)
{
    jobs[job].order = (uint64_t)job;
    jobs[job].places = WEFT_PLACE_CPU;
    jobs[job].behind = UINT8_MAX;
    ws_push_home(ws, &jobs[job], (weft_turn){.home = (uint16_t)home, .note = 10 * US});
}

static void push_to_thief(void)
{
    push_home(1, 1);
}

START_TEST(a_thief_prefers_its_own_strand_if_that_comes_soon)
{
    ws = ws_create(&machine);
    push_home(0, 0);
    at_5_us = push_to_thief;
    ck_assert_ptr_eq(ws_pop(ws, 1, NULL), &jobs[1]);
    ck_assert_ptr_eq(ws_pop(ws, 0, NULL), &jobs[0]);
    ws_destroy(ws);
}
END_TEST

START_TEST(a_thief_waits_only_once_for_a_worker_that_is_away)
{
    ws = ws_create(&machine);
    /* It has something of its own, which is less urgent. */
    jobs[2].priority = -1;
    push_home(2, 1);
    push_home(0, 0);
    ck_assert_ptr_eq(ws_pop(ws, 1, NULL), &jobs[0]);
    int64_t first_wait_ns = clock_ns;
    ck_assert_int_ge(first_wait_ns, 10L * US);
    push_home(1, 0);
    ck_assert_ptr_eq(ws_pop(ws, 1, NULL), &jobs[1]);
    ck_assert_int_eq(clock_ns, first_wait_ns);
    ws_destroy(ws);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("plans");
    TCase *tests = suite_add_case(suite, "plans");
    tcase_add_test(tests, a_task_that_is_always_longer_gets_a_worker_to_itself);
    tcase_add_test(tests, times_that_keep_changing_leave_the_plan_alone);
    tcase_add_test(tests, a_plan_for_one_worker_is_soon_dropped_if_its_tasks_turn_long);
    tcase_add_test(tests, a_thief_prefers_its_own_strand_if_that_comes_soon);
    tcase_add_test(tests, a_thief_waits_only_once_for_a_worker_that_is_away);
    return suite;
}
