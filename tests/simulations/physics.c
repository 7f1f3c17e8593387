/* The simulations against exact solutions and laws of conservation, and what they refuse. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <support.h>

#include "program.h"
#include "riemann.h"

/* The five problems of E. F. Toro, Riemann Solvers and Numerical Methods for Fluid Dynamics, chapter 4. */
static const struct tube {
    gas left, right;
    double time;
} tubes[] = {{{1, 0, 1}, {0.125, 0, 0.1}, 0.25},
             {{1, -2, 0.4}, {1, 2, 0.4}, 0.15},
             {{1, 0, 1000}, {1, 0, 0.01}, 0.012},
             {{1, 0, 0.01}, {1, 0, 100}, 0.035},
             {{5.99924, 19.5975, 460.894}, {5.99242, -6.19633, 46.0950}, 0.035}};

/* Returns the relative L1 error of the density. `contact` is the gas where the contact should be. */
static double tube_solve(const struct tube *t, int cells, gas *contact)
{
    command_run("\"$GAS\" --left %g,%g,%g --right %g,%g,%g --time %g --cells %d --csv tube.csv", t->left.rho,
                t->left.u, t->left.p, t->right.rho, t->right.u, t->right.p, t->time, cells);
    char *at = (char *)command_run("cat tube.csv");
    ck_assert(g_str_has_prefix(at, "x,rho,u,p\n"));
    at = strchr(at, '\n');
    double error = 0, mass = 0, middle = 0.5 + riemann_star(t->left, t->right).u * t->time;
    for (int i = 0; i < cells; i++) {
        double row[4];
        for (int column = 0; column < 4; column++) row[column] = strtod(at + 1, &at);
        ck_assert(fabs(row[0] - (i + 0.5) / cells) < 1e-14 && row[1] > 0 && row[3] > 0);
        if (row[0] < middle) *contact = (gas){row[1], row[2], row[3]};
        double exact = riemann_sample(t->left, t->right, (row[0] - 0.5) / t->time).rho;
        error += fabs(row[1] - exact);
        mass += exact;
    }
    ck_assert_str_eq(at, "\n");
    return error / mass;
}

START_TEST(a_tube_converges_to_the_exact_solution)
{
    gas found = {0}, star = riemann_star(tubes[_i].left, tubes[_i].right);
    double coarse = tube_solve(&tubes[_i], 250, &found), fine = tube_solve(&tubes[_i], 1000, &found);
    printf("tube %d: L1 errors %.2g and %.2g\n", _i, coarse, fine);
    ck_assert_double_lt(fine, coarse / 2);
    bool is_near_vacuum = star.p < 0.01;
    ck_assert_double_lt(fine, is_near_vacuum ? 0.005 : 0.03);
    if (is_near_vacuum) return;
    ck_assert_double_eq_tol(found.p / star.p, 1, 0.01);
    ck_assert_double_eq_tol(found.u / star.u, 1, 0.01);
}

static double wave_error(int cells, int rows)
{
    command_run("\"$GAS\" --problem wave --cells %d --rows %d --time 0.25 --output .", cells, rows);
    g_autofree volume *end = volume_read("gas-0001.vtk");
    double error = 0;
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < cells; x++) {
            double phase = (x + 0.5) / cells - 0.25 + (rows > 1 ? (y + 0.5) / rows - 0.25 : 0);
            error += fabs(end->values[y * cells + x] - 1 - 0.2 * sin(2 * M_PI * phase));
        }
    }
    return error / cells / rows;
}

START_TEST(a_smooth_wave_converges_at_second_order)
{
    double order =
        log2(_i ? wave_error(40, 40) / wave_error(80, 80) : wave_error(200, 1) / wave_error(400, 1));
    printf("wave in %d-D: order %.2f\n", _i + 1, order);
    ck_assert_double_ge(order, 1.8);
}

static void gas_total(const char *path, double totals[4])
{
    g_autofree volume *v = volume_read(path);
    for (size_t i = 0, n = v->cells; i < n; i++) {
        double rho = v->values[i], u = v->values[n + i], w = v->values[2 * n + i], p = v->values[3 * n + i];
        double densities[4] = {rho, p / 0.4 + rho * (u * u + w * w) / 2, rho * u, rho * w};
        for (int k = 0; k < 4; k++) totals[k] += densities[k] / (double)n;
    }
}

/* Walls push, so only the periodic box keeps its momentum. */
START_TEST(gas_is_conserved)
{
    double before[4] = {0}, after[4] = {0};
    command_run("\"$GAS\" --problem %s --cells 41 --rows 35 --time 0.6 --output .",
                _i ? "blast" : "kelvin-helmholtz");
    gas_total("gas-0000.vtk", before);
    gas_total("gas-0001.vtk", after);
    for (int k = 0; k < (_i ? 2 : 4); k++) ck_assert_double_eq_tol(after[k], before[k], 1e-12);
    command_fail("cmp gas-0000.png gas-0001.png");
    assert_says(command_run("head -c 4 gas-0001.png"), "PNG");
}

static double calcium_total(const volume *v)
{
    double total = 0;
    for (size_t field = 0; field < v->fields; field++)
        total += (field == 1 ? 0.05 : 0.95) * volume_sum(v, field);
    return total;
}

/* The site is in a corner, so that walls see steep gradients. */
START_TEST(released_calcium_is_conserved)
{
    command_run("\"$CALCIUM\" --cells 19,18,17 --steps 600 --output .");
    g_autofree volume *before = volume_read("calcium-0000.vtk"), *after = volume_read("calcium-0001.vtk");
    ck_assert_double_eq_tol(calcium_total(after) / calcium_total(before), 1, 1e-12);
    for (size_t field = 0; field < 6; field++)
        ck_assert((volume_sum(after, field) > 1.01 * volume_sum(before, field)) == (field != 1));
    for (size_t i = 0; i < after->cells * after->fields; i++) ck_assert(after->values[i] > 0);
}

START_TEST(calcium_rests_without_a_site)
{
    command_run("\"$CALCIUM\" --cells 8 --steps 2000 --output .");
    volumes_compare("calcium-0000.vtk", "calcium-0001.vtk", 1e-12);
}

START_TEST(a_cosine_fades_as_the_heat_equation_says)
{
    static const double diffusion[] = {220e3, 73.3e3, 22e3, 140e3, 42e3, 0};
    command_run("\"$CALCIUM\" --problem diffusion --cells 24,20,28 --block 3,2 --steps 102 --output .");
    g_autofree volume *before = volume_read("calcium-0000.vtk"), *after = volume_read("calcium-0001.vtk");
    double time = 102 * 900 / (6 * 220e3), k2 = pow(M_PI / 30, 2) * (1.0 / 576 + 1.0 / 400 + 1.0 / 784);
    for (size_t field = 0, n = before->cells; field < 6; field++) {
        double mean = volume_sum(before, field) / (double)n, left = exp(-diffusion[field] * k2 * time),
               worst = 0;
        ck_assert_double_gt(before->values[field * n], 1.49 * mean);
        for (size_t i = field * n; i < (field + 1) * n; i++)
            worst = fmax(worst, fabs(after->values[i] - mean - left * (before->values[i] - mean)));
        ck_assert_double_lt(worst, 0.002 * 0.5 * mean);
    }
}

static const char *const refusals[][2] = {
    {"\"$GAS\" --left -1,0,1", "--left has the density -1"},
    {"\"$GAS\" --right 1,0,0", "--right has the pressure 0"},
    {"\"$GAS\" --left 1,nan,1", "three finite numbers"},
    {"\"$GAS\" --left 1,0", "three finite numbers"},
    {"\"$GAS\" --left 1,1e12,1", "lost in the rounding"},
    {"\"$GAS\" --left 1,0,1e300 --time 1e-151", "lost its density or pressure"},
    {"\"$GAS\" --left 1,0,1e40", "steps to reach time"},
    {"\"$GAS\" --time -1", "--time takes a number that is not negative"},
    {"\"$GAS\" --cells 1", "--cells takes a whole number from 2"},
    {"\"$GAS\" --problem blast --left 1,0,1", "are for a tube"},
    {"\"$GAS\" --cells 10 --csv /dev/full", "cannot write /dev/full"},
    {"touch file; \"$GAS\" --cells 10 --output file", "cannot write file/gas-0000.png"},
    {"g() { \"$GAS\" --cells 10 --checkpoint . --save-every 9 \"$@\"; }; g && g --time 1", "another problem"},
    {"\"$CALCIUM\" --cells 8,8", "--cells takes 1 number or 3"},
    {"\"$CALCIUM\" --waves 0", "--waves takes a whole number from 1"},
    {"\"$CALCIUM\" --problem waves", "no problem \"waves\""},
};

START_TEST(bad_input_is_named)
{
    const char *text = command_fail("%s", refusals[_i][0]);
    assert_says(text, refusals[_i][1]);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("physics");
    TCase *all = case_add(suite, "all");
    tcase_add_loop_test(all, a_tube_converges_to_the_exact_solution, 0, G_N_ELEMENTS(tubes));
    tcase_add_loop_test(all, a_smooth_wave_converges_at_second_order, 0, 2);
    tcase_add_loop_test(all, gas_is_conserved, 0, 2);
    tcase_add_test(all, released_calcium_is_conserved);
    tcase_add_test(all, calcium_rests_without_a_site);
    tcase_add_test(all, a_cosine_fades_as_the_heat_equation_says);
    tcase_add_loop_test(all, bad_input_is_named, 0, G_N_ELEMENTS(refusals));
    return suite;
}
