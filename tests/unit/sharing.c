/* The choice between sharing small tasks and running them alone, in virtual time. */
#include "scheduler/sharing.h"
#include "support.h"

struct machine {
    int64_t shared_ns, solo_ns; /* per task */
};

static struct sharing sharing;
static int64_t now;

/* Returns the mean time per task. */
static double submit_many(struct machine machine, long tasks, bool small)
{
    int64_t start = now;
    for (long i = 0; i < tasks; i++) {
        if (sharing_count(&sharing, small)) sharing_turn(&sharing, now, 0);
        now += sharing.solo ? machine.solo_ns : machine.shared_ns;
    }
    return (double)(now - start) / (double)tasks;
}

static const struct machine machines[] = {{600, 1000}, {100, 1900}, {700, 450}, {500, 150}, {400, 390}};

START_TEST(the_faster_way_wins_and_trials_cost_little)
{
    struct machine machine = machines[_i];
    double best = (double)(machine.solo_ns < machine.shared_ns ? machine.solo_ns : machine.shared_ns);
    ck_assert_double_le(submit_many(machine, 10000000, true), 1.02 * best);
}
END_TEST

START_TEST(the_choice_follows_a_change)
{
    submit_many((struct machine){700, 450}, 1000000, true);
    ck_assert_double_le(submit_many((struct machine){500, 1000}, 5000000, true), 550);
}
END_TEST

START_TEST(longer_tasks_are_shared_at_once)
{
    submit_many((struct machine){700, 450}, 10000, true);
    ck_assert(sharing.solo);
    submit_many((struct machine){8000, 15000}, 2L * SHARING_EPOCH, false);
    ck_assert_double_eq(submit_many((struct machine){8000, 15000}, 1000000, false), 8000);
}
END_TEST

START_TEST(solo_comes_back_after_a_disturbance)
{
    const struct machine machine = {3600, 1000};
    submit_many(machine, 200000, true);
    submit_many(machine, 2L * SHARING_EPOCH, false);
    ck_assert_double_le(submit_many(machine, 200000, true), 1200);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sharing");
    TCase *tcase = suite_add_case(suite, "trials");
    tcase_add_loop_test(tcase, the_faster_way_wins_and_trials_cost_little, 0, COUNT_OF(machines));
    tcase_add_test(tcase, the_choice_follows_a_change);
    tcase_add_test(tcase, longer_tasks_are_shared_at_once);
    tcase_add_test(tcase, solo_comes_back_after_a_disturbance);
    return suite;
}
