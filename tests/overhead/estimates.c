/* The estimates, against programs whose overhead is known. */
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "harness.h"

struct program {
    double t1, f, b, c;
};
static const struct program usual = {100, 0.01, 30, 40};

/* The model as the manual writes it, which is not how the command computes it. */
static double share_of(struct program p, double n)
{
    return p.b / (p.c + 1) - p.b / (p.c + n);
}

static double time_of(struct program p, double n)
{
    return p.t1 * (p.f + (1 - p.f) / n) / (1 - share_of(p, n));
}

/* Doubling counts. Valid until the next call. */
static GString *table_of(struct program p, int from, int to)
{
    static GString *table;
    if (!table) table = g_string_new(NULL);
    g_string_assign(table, "cores,seconds\n");
    for (int n = from; n <= to; n *= 2) g_string_append_printf(table, "%d,%.12g\n", n, time_of(p, n));
    return table;
}

static void assert_fit(int index, struct program p)
{
    const char *names[] = {"t1", "f", "b", "c"};
    double values[] = {p.t1, p.f, p.b, p.c};
    for (int i = 0; i < COUNT_OF(names); i++) {
        g_autofree char *path = g_strdup_printf("fits.%d.%s", index, names[i]);
        assert_near(number_at(path), values[i], 1e-3);
    }
}

START_TEST(two_more_runs_give_the_closed_form)
{
    g_autofree char *table =
        g_strdup_printf("cores,seconds\n8,%.12g\n50,%.12g\n", time_of(usual, 8), time_of(usual, 50));
    overhead_of(table, "--t1 1:40 --serial 1% --predict 200");
    ck_assert_str_eq(json_string_value(value_at("method")), "closed form");
    assert_fit(0, usual);
    ck_assert_double_eq(number_at("predictions.0.n"), 200);
    assert_near(number_at("predictions.0.time"), time_of(usual, 200), 1e-6);
    assert_near(number_at("runs.2.overhead_share.estimate"), share_of(usual, 50), 1e-6);
    assert_near(number_at("runs.2.overhead_time.estimate"), share_of(usual, 50) * time_of(usual, 50), 1e-6);
}
END_TEST

/* Overhead that shrinks as cores are added has no b and c. */
START_TEST(runs_outside_the_closed_form_are_fitted)
{
    overhead_of("cores,seconds\n1,100\n2,56\n4,26\n", "--serial 0.01");
    ck_assert_str_eq(json_string_value(value_at("method")), "least squares");
    ck_assert_double_ge(number_at("fits.0.b"), 0);
}
END_TEST

static const struct program programs[] = {
    {100, 0.01, 30, 40},  {3e-4, 0.2, 2, 3},  {9e5, 1e-3, 400, 450},
    {7, 0.05, 0.3, -0.5}, {50, 0.02, 46, 40}, {50, 0.02, 53, 40},
};

START_TEST(more_runs_are_fitted)
{
    struct program p = programs[_i];
    g_autofree char *arguments = g_strdup_printf("--serial %g --predict 100,3 -p 90", p.f);
    overhead_of(table_of(p, 1, 64)->str, arguments);
    assert_fit(0, p);
    ck_assert_uint_eq(json_array_size(value_at("fits")), 1);
    ck_assert_uint_eq(json_array_size(value_at("predictions")), 3);
    assert_near(number_at("predictions.1.time"), time_of(p, 3), 1e-4);

    overhead_of(table_of(p, 1, 64)->str, "--predict 100");
    assert_near(number_at("predictions.0.time"), time_of(p, 100), 1e-3);
    ck_assert(number_at("serial_fraction.low") <= p.f && p.f <= number_at("serial_fraction.high"));
}
END_TEST

START_TEST(an_unknown_serial_fraction_gives_a_range)
{
    const struct program twin = {100, 0.02439, 34.563, 99};
    overhead_of(table_of(usual, 1, 256)->str, "");
    assert_fit(0, usual);
    assert_fit(1, twin);
    ck_assert_double_le(number_at("serial_fraction.low"), usual.f);
    ck_assert_double_ge(number_at("serial_fraction.high"), twin.f);
    ck_assert_double_lt(number_at("serial_fraction.high"), 0.03);
    ck_assert_double_le(number_at("runs.6.overhead_share.low"), share_of(twin, 64));
    ck_assert_double_ge(number_at("runs.6.overhead_share.high"), share_of(usual, 64));
    ck_assert_double_gt(number_at("runs.6.overhead_share.low"), 0.05);
    ck_assert_ptr_null(json_object_get(value_at("runs.6.overhead_share"), "estimate"));
}
END_TEST

START_TEST(the_best_counts_are_those_of_a_search)
{
    const struct program p = {100, 0.02, 40.5, 40};
    int best = 1, half = 1;
    for (int n = 1; n < 10000; n++) {
        if (time_of(p, n) < time_of(p, best)) best = n;
        if (n * time_of(p, n) <= 2 * p.t1) half = n;
    }
    overhead_of(table_of(p, 1, 256)->str, "");
    ck_assert_double_eq(number_at("best.n"), best);
    assert_near(number_at("best.time"), time_of(p, best), 1e-4);
    ck_assert_double_eq(number_at("half_efficient.n"), half);

    overhead_of(table_of((struct program){100, 0.1, 0, 1}, 1, 16)->str, "");
    ck_assert(json_is_null(value_at("best.n")));
    overhead_of("cores,seconds\n1,10\n2,11\n4,13\n8,17\n16,25\n", "");
    ck_assert_double_eq(number_at("best.n"), 1);
}
END_TEST

START_TEST(no_time_is_predicted_past_a_breakdown)
{
    const struct outcome *outcome =
        overhead_of(table_of((struct program){50, 0.02, 53, 40}, 1, 64)->str, "-p 500");
    ck_assert(json_is_null(value_at("predictions.0.time")));
    assert_contains(outcome->out, "the whole run at 142");
}
END_TEST

START_TEST(repeated_runs_count_by_their_median)
{
    GString *table = table_of(usual, 1, 64);
    g_string_append_printf(table, "8,%.12g\n8,%.12g\n", 3 * time_of(usual, 8), 0.999 * time_of(usual, 8));
    assert_contains(overhead_of(table->str, "-f 0.01")->out, "The runs at 8 differ by a factor of 3.0");
    ck_assert_double_eq(number_at("runs.3.repeats"), 3);
    assert_fit(0, usual);
}
END_TEST

START_TEST(no_one_core_run_is_needed)
{
    assert_contains(overhead_of(table_of(usual, 16, 512)->str, "-p 2000")->out, "no one-core run");
    assert_fit(0, usual);
    assert_near(number_at("predictions.0.time"), time_of(usual, 2000), 1e-3);
    overhead_of(table_of(usual, 16, 512)->str, "-f 0.01");
    assert_near(number_at("runs.2.overhead_share.estimate"),
                1 - (1 - share_of(usual, 64)) / (1 - share_of(usual, 16)), 1e-3);
    overhead_of(table_of(usual, 16, 512)->str, "-f 0.01 --t1 100");
    assert_near(number_at("runs.3.overhead_share.estimate"), share_of(usual, 64), 1e-3);
}
END_TEST

static const char *const throughput_names[] = {"Throughput", "jobs/s", "Speed-up",
                                               "ns/day",     "GFLOPS", "frames per second"};

START_TEST(throughput_stands_for_time)
{
    g_autoptr(GString) table = g_string_new(NULL);
    g_string_printf(table, "threads,%s\n", throughput_names[_i]);
    for (int n = 1; n <= 32; n *= 2) g_string_append_printf(table, "%d,%.12g\n", n, 1 / time_of(usual, n));
    overhead_of(table->str, "-p 64 --t1 0.01");
    assert_near(number_at("predictions.0.time"), time_of(usual, 64), 1e-3);
    assert_near(number_at("predictions.0.throughput"), 1 / time_of(usual, 64), 1e-3);
}
END_TEST

START_TEST(superlinear_runs_do_not_bend_the_fit)
{
    GString *table = table_of(usual, 4, 128);
    g_string_append(table, "1,170\n2,70\n");
    assert_contains(overhead_of(table->str, "-p 256")->out, "superlinear up to 4");
    ck_assert(json_is_true(value_at("runs.2.superlinear")) &&
              json_is_null(value_at("runs.1.overhead_share")));
    assert_near(number_at("predictions.0.time"), time_of(usual, 256), 1e-3);

    overhead_of("cores,seconds\n1,100\n2,45\n4,20\n", "-p 8");
    assert_near(number_at("predictions.0.time"), 10, 1e-6);
}
END_TEST

START_TEST(two_runs_give_amdahls_law)
{
    assert_contains(overhead_of("cores,seconds\n1,100\n2,55\n", "-p 10")->out, "Run at more counts");
    assert_near(number_at("predictions.0.time"), 19, 1e-5);
}
END_TEST

START_TEST(a_poor_fit_is_reported)
{
    assert_contains(overhead_of("cores,seconds\n1,100\n2,52\n4,27\n8,40\n16,8\n32,5\n", "")->out,
                    "The fit misses the run at 8");
}
END_TEST

/* Programs that the model does not describe: Amdahl's law plus a cost for each level of a tree, timed at
 * 1 to 32 cores with 2% of noise, and predicted at 64. The variable PROGRAMS asks for more of them. */
START_TEST(noisy_programs_are_predicted)
{
    int count = (int)strtol(getenv("PROGRAMS") ?: "20", NULL, 10), covered = 0;
    double *errors = g_new(double, count);
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (int i = 0; i < count; i++) {
        double f = pow(10, gsl_ran_flat(random, -3, -1.2)), level = pow(10, gsl_ran_flat(random, -3.8, -2)),
               truth = 0;
        g_autoptr(GString) table = g_string_new("cores,seconds\n");
        for (int n = 1; n <= 64; n *= 2) {
            truth = f + (1 - f) / n + level * log2(n);
            if (n < 64)
                g_string_append_printf(table, "%d,%g\n", n, truth * exp(gsl_ran_gaussian(random, 0.02)));
        }
        overhead_of(table->str, "-p 64");
        errors[i] = fabs(number_at("predictions.0.time") / truth - 1);
        covered += number_at("predictions.0.low") <= truth &&
                   (json_is_null(value_at("predictions.0.high")) || truth <= number_at("predictions.0.high"));
    }
    gsl_rng_free(random);
    double median = gsl_stats_median(errors, 1, count);
    printf("median error %.1f%%, largest %.1f%%; the range holds the truth for %d of %d\n", 100 * median,
           100 * gsl_stats_max(errors, 1, count), covered, count);
    fflush(stdout);
    g_free(errors);
    ck_assert_double_lt(median, 0.08);
    ck_assert_int_ge(covered, count * 17 / 20);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("overhead estimates");
    TCase *tcase = harness_add_case(suite, "exact");
    tcase_add_test(tcase, two_more_runs_give_the_closed_form);
    tcase_add_test(tcase, runs_outside_the_closed_form_are_fitted);
    tcase_add_loop_test(tcase, more_runs_are_fitted, 0, COUNT_OF(programs));
    tcase_add_test(tcase, an_unknown_serial_fraction_gives_a_range);
    tcase_add_test(tcase, the_best_counts_are_those_of_a_search);
    tcase_add_test(tcase, no_time_is_predicted_past_a_breakdown);
    tcase_add_test(tcase, repeated_runs_count_by_their_median);
    tcase_add_test(tcase, no_one_core_run_is_needed);
    tcase_add_loop_test(tcase, throughput_stands_for_time, 0, COUNT_OF(throughput_names));
    tcase_add_test(tcase, superlinear_runs_do_not_bend_the_fit);
    tcase_add_test(tcase, two_runs_give_amdahls_law);
    tcase_add_test(tcase, a_poor_fit_is_reported);
    tcase_add_test(harness_add_case(suite, "noisy"), noisy_programs_are_predicted);
    return suite;
}
