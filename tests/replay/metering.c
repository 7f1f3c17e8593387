/* What a replay charges for submissions and for the policy. The traces are recorded with no charges. */
#include "tool.h"

#include <stdlib.h>

enum { TASKS = 512, TASK_US = 100, CORES = 128 };

#define HOST "cores = 128\nwake = 0\n"
#define FREE_SUBMISSIONS "submit = 0\naccess = 0\n"
#define FREE_POLICY "decision = 0\nplanning = 0\nquestion = 0\n"

static const weft_config traced = {.trace = "t", .sched = "ws"};

/* Independent tasks, with `gap_us` of the program's own code after each. */
static void tasks_submit(int task_us, int gap_us)
{
    for (size_t i = 0; i < TASKS; i++) {
        weft_task(&on_core, weft_value(task_us), weft_inout(NOWHERE + i, 1),
                  weft_in2d(NOWHERE + TASKS, 2, 2, 8));
        timeline_spend((int64_t)gap_us * 1000);
    }
}

static void tasks_record(int task_us)
{
    stage_begin("cores = 2", &traced);
    tasks_submit(task_us, 0);
    stage_end();
}

/* The makespan in µs. */
static double replay_under(const char *policy, const char *description)
{
    g_autofree char *arguments = g_strdup_printf("replay t --machine m --sched '%s'", policy);
    ck_assert(g_file_set_contents("m", description, -1, NULL));
    tool_run(arguments, 0);
    return 1000 * figure(policy, MAKESPAN);
}

/* The tasks start `each_us` apart. */
#define assert_fed_every(each_us, makespan) \
    ck_assert_double_eq_tol(makespan, TASKS *(each_us) + TASK_US, 0.02 * TASKS * (each_us))

START_TEST(a_submitter_pays_for_each_task_and_dimension)
{
    tasks_record(TASK_US);
    ck_assert_double_lt(replay_under("ws", HOST FREE_SUBMISSIONS FREE_POLICY), 1.1 * TASKS * TASK_US / CORES);
    assert_fed_every(5, replay_under("ws", HOST FREE_POLICY "submit = 5 us\naccess = 0"));
    assert_fed_every(5 + 3 * 2, replay_under("ws", HOST FREE_POLICY "submit = 5 us\naccess = 2 us"));
}
END_TEST

START_TEST(a_recorded_submission_is_not_charged_twice)
{
    stage_begin(HOST, &traced);
    tasks_submit(TASK_US, 8);
    stage_end();
    assert_fed_every(8, replay_under("ws", HOST "submit = 5 us"));
    assert_fed_every(12, replay_under("ws", HOST FREE_POLICY "submit = 12 us\naccess = 0"));
}
END_TEST

static void parent_run(G_GNUC_UNUSED void *const *arg)
{
    tasks_submit(TASK_US, 0);
}

START_TEST(a_parent_pays_for_its_children)
{
    static weft_kernel parent = {.name = "parent", .cpu = parent_run};
    stage_begin("cores = 2", &traced);
    weft_task(&parent, weft_inout(NOWHERE, (size_t)2 * TASKS));
    stage_end();
    assert_fed_every(5, replay_under("ws", HOST FREE_POLICY "submit = 5 us\naccess = 0"));
}
END_TEST

START_TEST(a_task_that_runs_inline_is_not_charged_for_queuing)
{
    tasks_record(0);
    ck_assert_double_lt(replay_under("ws", HOST "submit = 5 us"), TASKS * 5.0 / 4);
}
END_TEST

START_TEST(workers_decide_side_by_side)
{
    tasks_record(TASK_US);
    double us = replay_under("ws", "cores = 8\ndecision = 100 us\nplanning = 1 s");
    ck_assert_double_eq_tol(us / ((TASK_US + 100.0) * TASKS / 8), 1, 0.1);
}
END_TEST

START_TEST(a_plan_is_made_one_task_at_a_time)
{
    tasks_record(TASK_US);
    assert_fed_every(10, replay_under("priority", HOST FREE_SUBMISSIONS "planning = 10 us\nquestion = 0"));
}
END_TEST

/* A plan needs at least each task's estimate. */
START_TEST(a_planner_pays_for_its_questions)
{
    static const char machine[] = HOST FREE_SUBMISSIONS "planning = 0\ndecision = 0\nquestion = 10 us";
    tasks_record(TASK_US);
    ck_assert_double_ge(replay_under("priority", machine), TASKS * 10);
    ck_assert_double_lt(replay_under("ws", machine), 1.1 * TASKS * TASK_US / CORES);
}
END_TEST

/* The makespan in µs of chains of CPU tasks. */
static double chains_under(const char *policy, size_t chains, int steps, int task_us, const char *description)
{
    stage_begin("cores = 2", &traced);
    for (int step = 0; step < steps; step++)
        for (size_t i = 0; i < chains; i++)
            weft_task(&on_core, weft_value(task_us), weft_inout(NOWHERE + i, 1));
    stage_end();
    return replay_under(policy, description);
}

/* Each task costs at least two questions. */
START_TEST(workers_rank_long_tasks_side_by_side)
{
    enum { STEPS = 32, QUESTION_US = 50 };
    double us = chains_under("auto", CORES, STEPS, 5000, HOST "question = 50 us");
    ck_assert_double_lt(us, 2 * CORES * STEPS * QUESTION_US);
}
END_TEST

START_TEST(a_graph_that_does_not_grow_is_seldom_surveyed)
{
    enum { LONG_US = 20000 };
    double us = chains_under("priority", 1, TASKS, LONG_US, "cores = 2\nquestion = 10 us");
    ck_assert_double_lt(us, 1.05 * TASKS * LONG_US);
}
END_TEST

/* Each push wakes an idle worker, which finds that the devices would be through with all the tasks sooner.
 * One look at each ready task would be 15 questions for each chain. The first task lets the submitter get
 * ahead. */
START_TEST(auto_asks_few_questions_under_its_lock)
{
    enum { CHAINS = 64, QUESTION_US = 10, MOST_QUESTIONS = 160 };
    stage_begin("cores = 2", &traced);
    weft_task(&on_core, weft_value(500000), weft_out(NOWHERE, CHAINS));
    for (size_t i = 0; i < TASKS; i++)
        weft_task(&on_core, weft_value(20000), weft_inout(NOWHERE + i % CHAINS, 1));
    stage_end();
    double us = replay_under("auto", HOST "offload = *\nquestion = 10 us\n[device]\ncount = 8\nspeed = 100");
    ck_assert_double_lt(us, MOST_QUESTIONS * TASKS * QUESTION_US);
}
END_TEST

START_TEST(a_plugin_is_taken_to_have_one_lock)
{
    tasks_record(TASK_US);
    assert_fed_every(10, replay_under(getenv("PLUGIN"), HOST FREE_SUBMISSIONS "decision = 10 us"));
}
END_TEST

START_TEST(a_device_waits_for_its_decisions)
{
    stage_begin("cores = 1\n[device]", &traced);
    for (int i = 0; i < TASKS; i++) weft_task(&on_device, weft_value(10));
    stage_end();
    ck_assert_double_lt(replay_under("ws", "cores = 1\n[device]"), TASKS * 50);
    ck_assert_double_ge(replay_under("ws", "cores = 1\ndecision = 50 us\n[device]"), TASKS * 50);
}
END_TEST

/* The file is one from before there were such keys. */
START_TEST(the_defaults_cost_time)
{
    tasks_record(TASK_US);
    double free_us = replay_under("priority", HOST FREE_SUBMISSIONS FREE_POLICY);
    ck_assert_double_gt(replay_under("priority", "format = 1\n" HOST FREE_POLICY), free_us);
    ck_assert_double_gt(replay_under("priority", "format = 1\n" HOST FREE_SUBMISSIONS), free_us);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("metering");
    TCase *charges = suite_add_case(suite, "charges");
    tcase_add_checked_fixture(charges, folder_enter, folder_remove);
    tcase_add_test(charges, a_submitter_pays_for_each_task_and_dimension);
    tcase_add_test(charges, a_recorded_submission_is_not_charged_twice);
    tcase_add_test(charges, a_parent_pays_for_its_children);
    tcase_add_test(charges, a_task_that_runs_inline_is_not_charged_for_queuing);
    tcase_add_test(charges, workers_decide_side_by_side);
    tcase_add_test(charges, a_plan_is_made_one_task_at_a_time);
    tcase_add_test(charges, a_planner_pays_for_its_questions);
    tcase_add_test(charges, workers_rank_long_tasks_side_by_side);
    tcase_add_test(charges, a_graph_that_does_not_grow_is_seldom_surveyed);
    tcase_add_test(charges, auto_asks_few_questions_under_its_lock);
    tcase_add_test(charges, a_plugin_is_taken_to_have_one_lock);
    tcase_add_test(charges, a_device_waits_for_its_decisions);
    tcase_add_test(charges, the_defaults_cost_time);
    return suite;
}
