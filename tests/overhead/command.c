/* The options, the text, the plot, and runs that the command makes. */
#include <unistd.h>

#include "harness.h"

static const char table[] = "cores,seconds\n1,100\n2,55\n4,32.5\n8,21.25\n16,15.625\n";

static char *file_get(const char *name)
{
    char *text;
    ck_assert(g_file_get_contents(name, &text, NULL, NULL));
    return text;
}

START_TEST(the_text_has_runs_predictions_and_ranges)
{
    file_put("t.csv", table, -1);
    const char *text = overhead_run("t.csv")->out;
    ck_assert_msg(g_regex_match_simple("\n +8 +1 +21.25 +21.25 +4.71 +59% +0 to 4[0-9]%\n", text, 0, 0), "%s",
                  text);
    ck_assert_msg(g_regex_match_simple("\n +64 +11.41 ", text, 0, 0), "%s", text);
    assert_contains(text, "more is always faster");
    assert_contains(text, "50% efficient    up to 11 ");
    assert_contains(text, "t1 = 100, f = 0.1, b = 0\n");
    assert_contains(overhead_run("--help")->out, "weft overhead times.csv");
}
END_TEST

static const struct {
    const char *arguments, *message;
    int status;
} mistakes[] = {
    {"", "needs a table", 2},
    {"t.csv --bogus", "--bogus", 2},
    {"t.csv --predict 0", "--predict takes counts", 2},
    {"t.csv --predict 1,024", "not \"1,024\"", 2},
    {"t.csv --serial 5", "--serial takes a fraction", 2},
    {"t.csv --t1 soon", "--t1 takes a positive time", 2},
    {"t.csv --time 2 --throughput 2", "not both", 2},
    {"t.csv --decimal x", "--decimal takes", 2},
    {"t.csv --workers 1,2", "go with --run", 2},
    {"t.csv --plot t.csv", "must end in .svg", 2},
    {"t.csv --plot absent/t.svg", "cannot write \"absent/t.svg\": No such file", 1},
    {"t.csv --plot full.svg", "cannot write \"full.svg\": No space left", 1},
    {"absent.csv", "absent.csv: No such file", 1},
    {".", ".: Is a directory", 1},
    {"--run", "needs a command", 2},
    {"--run --repeat 0 true", "--repeat takes", 2},
    {"--run --workers 2,2 true", "two or more counts", 1},
    {"--run --workers 1,2 ./absent", "cannot run ./absent: No such file", 1},
    {"--run --workers 1,2 -- sh -c 'exit $((3 * ({n} - 1)))'", "sh failed at count 2, with status 3", 1},
    {"--run --workers 1,2 -- sh -c 'kill $$'", "sh died at count 1: Terminated", 1},
    {"--run --workers 1,2 --save t.csv true", "cannot write \"t.csv\": File exists", 1},
};

START_TEST(a_mistake_is_named_and_costs_no_data)
{
    file_put("t.csv", table, -1);
    ck_assert_int_eq(symlink("/dev/full", "full.svg"), 0);
    const struct outcome *outcome = overhead_run(mistakes[_i].arguments);
    assert_contains(outcome->err, mistakes[_i].message);
    ck_assert_int_eq(outcome->status, mistakes[_i].status);
    g_autofree char *after = file_get("t.csv");
    ck_assert_str_eq(after, table);
}
END_TEST

START_TEST(a_command_runs_at_each_count)
{
    const struct outcome *outcome =
        overhead_run("--json --run --workers 1,3 --repeat 2 --save saved.csv -- "
                     "sh -c 'echo \"$WEFT_WORKERS $1\" | tee -a log' sh '-j{n}; *'");
    g_autofree char *log = file_get("log");
    ck_assert_str_eq(log, "1 -j1; *\n3 -j3; *\n1 -j1; *\n3 -j3; *\n");
    assert_contains(outcome->err, "3 -j3; *\n");
    ck_assert(number_at("runs.1.n") == 3 && number_at("runs.1.repeats") == 2);
    double time = number_at("runs.1.time");
    overhead_run("saved.csv --json");
    assert_near(number_at("runs.1.time"), time, 1e-6);
}
END_TEST

struct drawing {
    GString *texts;
    GArray *dots; /* x and y in turn */
};

static void element_note(GMarkupParseContext *context, const char *name, const char **keys,
                         const char **values, void *noted, GError **error)
{
    (void)context, (void)error;
    struct drawing *drawing = noted;
    for (int i = 0; keys[i]; i++) {
        ck_assert_msg(!strstr(values[i], "nan") && !strstr(values[i], "inf"), "%s of a %s is not finite",
                      keys[i], name);
        double value = strtod(values[i], NULL);
        if (strcmp(keys[i], "cx") == 0 || strcmp(keys[i], "cy") == 0)
            g_array_append_val(drawing->dots, value);
    }
}

static void text_note(GMarkupParseContext *context, const char *text, gsize length, void *noted,
                      GError **error)
{
    (void)context, (void)error;
    g_string_append_len(((struct drawing *)noted)->texts, text, (gssize)length);
}

/* The parser accepts only well-formed files. */
static void drawing_parse(struct drawing *drawing, const char *name)
{
    g_autofree char *svg = file_get(name);
    GMarkupParser parser = {.start_element = element_note, .text = text_note};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, drawing, NULL);
    ck_assert(g_markup_parse_context_parse(context, svg, -1, NULL) &&
              g_markup_parse_context_end_parse(context, NULL));
}

START_TEST(the_plot_places_runs_and_keeps_names_as_text)
{
    overhead_of("<b>cores</b> & \x1b'more',seconds\n1,64\n2,32\n8,8\n", "--plot t.svg -p 16");
    g_autoptr(GString) texts = g_string_new(NULL);
    g_autoptr(GArray) dots = g_array_new(false, false, sizeof(double));
    drawing_parse(&(struct drawing){texts, dots}, "t.svg");
    assert_contains(texts->str, "\n<b>cores</b> &  'more'\n");
    /* On logarithmic axes the runs and the prediction are 1, 3 and 4 steps right of and below the first. */
    const double *at = (const double *)dots->data;
    for (int axis = 0; axis < 2; axis++) {
        double step = at[2 + axis] - at[axis];
        ck_assert_double_gt(step, 20);
        assert_near(at[4 + axis] - at[axis], 3 * step, 0.01);
        assert_near(at[6 + axis] - at[axis], 4 * step, 0.01);
    }

    overhead_of("cores,seconds\n1,100\n2,65\n4,56\n", "--serial 0.1 -p 1000 --plot t.svg");
    ck_assert(json_is_null(value_at("predictions.0.time")));
    drawing_parse(&(struct drawing){texts, dots}, "t.svg");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("overhead command");
    TCase *tcase = harness_add_case(suite, "command");
    tcase_add_test(tcase, the_text_has_runs_predictions_and_ranges);
    tcase_add_loop_test(tcase, a_mistake_is_named_and_costs_no_data, 0, COUNT_OF(mistakes));
    tcase_add_test(tcase, a_command_runs_at_each_count);
    tcase_add_test(tcase, the_plot_places_runs_and_keeps_names_as_text);
    return suite;
}
