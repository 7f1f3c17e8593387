/* A table gives the same runs however it is saved, or a message that says why not. */
#include "harness.h"

struct sample {
    const char *table, *arguments, *message;
};

/* The message is what standard error must hold; without one it stays empty. */
static const struct sample same[] = {
    {"cores,seconds\n1,3723\n16,250.5\n1024,7.125\n", "", NULL},
    {"cores,seconds\r\n1,3723\r\n16,250.5\r\n1024,7.125", "", NULL},
    {"cores,seconds\r1,3723\r16,250.5\r1024,7.125\r", "", NULL},
    {"\xef\xbb\xbf\"Cores\",\"Seconds\"\n\"1\",\"3,723\"\n\"16\",\"250.5\"\n\"1,024\",\"7.125\"\n", "", NULL},
    {"sep=;\nKerne;Laufzeit [s]\n1;3.723\n16;250,5\n1.024;7,125\n;\n;\n", "", NULL},
    {"cores;time / s\n1;3\u00a0723,0\n16;250,5\n1\u202f024;7,125\n", "", NULL},
    {"cores;seconds\n1;3'723\n16;250.5\n1’024;7.125\n", "", NULL},
    {"cores;seconds\n1;3723,000\n16;250,500\n1024;7,125\n", "", NULL},
    {"cores,seconds\n1,3723\n16,\"250,5\"\n1024,\"7,125\"\n", "", NULL},
    {"cores\tseconds\n1\t3,723\n16\t250.5\n1024\t7.125\n", "", NULL},
    {"cores\tseconds\n1\t\t3723\n16\t\t250.5\n1024\t7.125\n", "", NULL},
    {"# cores time (s)\n 1 3723\n16 250,5\n# 32 100\n1024 7,125\n", "", NULL},
    {"Number of cores    Wall time\n  1    3723 s\n 16   250.5 s\n1024  7125 ms\n", "", NULL},
    {"cores time\n1 3723 s\n16 250.5 s\n1024 7125 ms\n", "", NULL},
    {"| cores | seconds |\n|--:|--:|\n| 1 | 3723 |\n| 16 | 250.5 |\n| 1024 | 7.125 |\n", "", NULL},
    {"Run time, by cores\nRack,7,12\n\n,,\ncores , seconds\n\n1 , 3723\n  \n16 , 250.5\n1024 , "
     "7.125\nMeasured in 2026\n",
     "", NULL},
    {"run,ELAPSED_SEC,mpi_seconds,note,nodes,numCores\n1,7.125,2,\"a, "
     "\"\"b\"\"\nc\",8,1024\n2,3723,0,,1,1\n3,250.5,1,5\" disk,1,16\n",
     "", NULL},
    {"cores,threads,user time,real time\n64,1,1,3723\n64,16,2,250.5\n64,1024,3,7.125\n", "", NULL},
    {"workers,time_ms\n1,3723000\n16,250500\n1024,7125\n", "", NULL},
    {"workers;time (\xb5s)\n1;3,723e9\n16;2,505E+08\n1024;7125000\n", "", NULL},
    {"workers,time (min)\n1,62.05\n16,4.175\n1024,0.11875\n", "", NULL},
    {"workers,time\n-,ms\n1,3723000\n16,250500\n1024,7125\n", "", NULL},
    {"cores,time\n1,1:02:03\n16,0:04:10.5\n1024,0-00:00:07.125\n", "", NULL},
    {"cores,time\n1,1:02:03\n16,4:10.5\n1024,7.125\n", "", "1:30 is read as 90 seconds"},
    {"cores,Elapsed (h:mm:ss or m:ss)\n1,1:02:03\n16,4:10.5\n1024,7.125\n", "", NULL},
    {"cores,time (h:mm)\n1,1:02.05\n16,0:04.175\n1024,7.125s\n", "", NULL},
    {"cores,real\n1 core,1h 2min 3s\n16 cores,4m10.500s\n1024 cores,0m7.125s\n", "", NULL},
    {"cores,seconds\n1.0,３７２３\n16.0,2.505e2\n1024.0,+7.125\n", "", NULL},
    {"cores,seconds\n1,3723\ncores,seconds\n16,250.5\n1024,7.125\n", "", NULL},
    {"cores,seconds\n1,3723\n2,#DIV/0!\n4,\n16,250.5\n1024,7.125\n", "", "t.csv:3: left out"},
    {"cores,seconds\n1,3723\n16,250.5\n1024,7.125\nTotal,3980.625\n", "", "t.csv:5: left out"},
    {"1 3723s\n16 250.5s\n1024 7.125s\n", "", NULL},
    {"1;3723s\n16;250,5s\n1024;7,125s\n", "", NULL},
    {"ядра,время\n1,3723s\n16,250.5s\n1024,7.125s\n", "", NULL},
    {"размер,время,ядра\n9,3723s,1\n9,250.5s,16\n9,7.125s,1024\n", "--count ЯДРА --time 2", NULL},
    {"command,mean,stddev,median,user,min,max,parameter_n\nx,1,1,3723s,1,1,1,1\nx,2,2,250.5s,2,2,2,16\nx,3,3,"
     "7.125s,3,3,3,1024\n",
     "", NULL},
};

static void assert_clean_runs(void)
{
    ck_assert_uint_eq(json_array_size(value_at("runs")), 3);
    ck_assert(number_at("runs.0.n") == 1 && number_at("runs.1.n") == 16 && number_at("runs.2.n") == 1024);
    assert_near(number_at("runs.0.time"), 3723, 1e-9);
    assert_near(number_at("runs.1.time"), 250.5, 1e-9);
    assert_near(number_at("runs.2.time"), 7.125, 1e-9);
}

START_TEST(a_table_reads_as_the_clean_one)
{
    const struct outcome *outcome = overhead_of(same[_i].table, same[_i].arguments);
    ck_assert_msg(same[_i].message ? strstr(outcome->err, same[_i].message) != NULL : !*outcome->err,
                  "it said: %s", outcome->err);
    assert_clean_runs();
}
END_TEST

START_TEST(utf16_reads_as_the_clean_one)
{
    gsize length;
    g_autofree char *bytes = g_convert("\ufeffcores\tseconds\r\n1\t3723\r\n16\t250,5\r\n1024\t7,125\r\n", -1,
                                       _i ? "UTF-16BE" : "UTF-16LE", "UTF-8", NULL, &length, NULL);
    file_put("wide.txt", bytes, (gssize)length);
    overhead_run("wide.txt --json");
    assert_clean_runs();
}
END_TEST

START_TEST(numbered_columns_are_repeats)
{
    overhead_of("cores,Run 1,Run 2,Run 3\n1,10,11,12\n2,7,,5\n", "");
    ck_assert(number_at("runs.0.repeats") == 3 && number_at("runs.0.time") == 11);
    ck_assert(number_at("runs.1.repeats") == 2 && number_at("runs.1.time") == 6);
}
END_TEST

START_TEST(the_user_settles_the_decimal_mark)
{
    static const char table[] = "cores;seconds\n1;1.250\n2;640\n";
    overhead_of(table, "--decimal ,");
    ck_assert_double_eq(number_at("runs.0.time"), 1250);
    overhead_of(table, "--decimal .");
    ck_assert_double_eq(number_at("runs.0.time"), 1.25);
    overhead_of("cores,seconds\n1,\"1,250\"\n2,640\n", "");
    ck_assert_double_eq(number_at("runs.0.time"), 1250);
}
END_TEST

START_TEST(a_column_gives_measured_overhead)
{
    overhead_of("cores,seconds,mpi_ms\n1,10,\n2,6,1500\n", "--measured 'MPI ms'");
    ck_assert_double_eq(number_at("runs.1.measured_share"), 0.25);
    ck_assert_ptr_null(json_object_get(value_at("runs.0"), "measured_share"));
}
END_TEST

static const struct sample refused[] = {
    {"", "", "t.csv is empty"},
    {"cores,seconds\n", "", "no row of the first 100 has both"},
    {"cores,seconds\n4,10\n4,11\n", "", "two or more core counts"},
    {"cores;seconds\n1;1.250\n2;640\n", "", "t.csv:2: \"1.250\" may have decimals or thousands"},
    {"cores;seconds\n1.000;90\n2.000;50\n", "", "\"1.000\" may have decimals or thousands"},
    {"cores\tseconds\n1\t9,250\n2\t5,125\n", "", "--decimal"},
    {"cores;seconds\n1;10.5\n2;5,5\n", "", "\"10.5\" on line 2 needs a decimal point, but \"5,5\" on line 3"},
    {"cores,seconds\n1,10\n2,5,5\n", "", "t.csv:3: this row has more cells"},
    {"cores size seconds\n1 9 10\n2 6\n", "", "t.csv:3: this row or line 2 lacks a cell"},
    {"num cores seconds rss\n1 10 3\n2 6 4\n", "", "t.csv:1: the header has more words"},
    {"cores,seconds,note\n1,10,\n2,6,\"oops\n4,4,\n", "", "t.csv:3: a quote opens and never closes"},
    {"cores,seconds\n1,10\n2,6\n\nthreads,ms\n4,900\n", "", "t.csv:5: another table starts here"},
    {"cores,seconds\n1,10\n2,about 6\n", "", "t.csv:3: \"about 6\" under \"seconds\" is not a time"},
    {"cores,seconds\n1,10\n2,6 GB\n", "", "is not a time"},
    {"cores,seconds\n1,10\n2,1:75\n", "", "is not a time"},
    {"cores,seconds\n1,10\n2,0\n", "", "must be positive"},
    {"cores,seconds\n1,10\n2,1e999\n", "", "must be positive"},
    {"cores,seconds\n1,10\n2.5,6\n", "", "\"2.5\" under \"cores\" is not a count"},
    {"cores,seconds\n0,10\n2,6\n", "", "is not a count"},
    {"cores,seconds\n1,10\n2k,6\n", "", "is not a count"},
    {"cores,seconds\n1,10\n2x4,6\n", "", "is not a count"},
    {"cores,rate\n1,900k\n2,1.7G\n", "", "has another unit"},
    {"ranks,threads,seconds\n1,1,10\n2,2,3\n", "", "several columns could be the core count"},
    {"cores,time,elapsed\n1,10,11\n2,6,7\n", "", "several columns could be the run time"},
    {"cores,a,b\n1,10,11\n2,6,7\n", "", "The columns are \"cores\", \"a\", \"b\""},
    {"cores,1,2,4\nseconds,10,6,4\n", "", "each run needs a row"},
    {"cores,score\n1,10\n2,19\n", "", "--throughput 2 or --time 2"},
    {"cores,seconds\n1,10\n2,6\n", "--time wall", "there is no column \"wall\""},
    {"cores,seconds\n1,10\n2,6\n", "--time 1 --count 1", "named for two things"},
    {"cores,seconds,mpi\n1,10,0\n2,6,7\n", "--measured mpi", "is not a part of the run's time"},
};

static void assert_refused(const char *arguments, const char *message)
{
    g_autofree char *all = g_strconcat("t.csv ", arguments, NULL);
    const struct outcome *outcome = overhead_run(all);
    assert_contains(outcome->err, message);
    ck_assert(outcome->status == 1 && !*outcome->out);
}

START_TEST(a_table_in_doubt_is_refused)
{
    file_put("t.csv", refused[_i].table, -1);
    assert_refused(refused[_i].arguments, refused[_i].message);
}
END_TEST

START_TEST(other_files_and_huge_ones_are_refused)
{
    file_put("t.csv", "PK\3\4\24\0\6\0", 8);
    assert_refused("", "save it as CSV");

    g_autofree char *huge = g_strnfill(9 << 20, '1');
    file_put("t.csv", huge, -1);
    assert_refused("", "at most 8 MiB");
    file_put("t.csv", huge, 20000);
    assert_refused("", "t.csv:1: a line may have at most");

    g_autoptr(GString) table = g_string_new("cores,seconds\n");
    for (int n = 1; n <= 4097; n++) g_string_append_printf(table, "%d,1\n", n);
    file_put("t.csv", table->str, -1);
    assert_refused("", "the limit is 4096");
}
END_TEST

/* The variable MUTANTS asks for more. */
START_TEST(a_damaged_table_gives_a_result_or_a_message)
{
    static const char bytes[] = ",;.\t \"\n:-#|e0179\xff\xc2";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (long left = strtol(getenv("MUTANTS") ?: "30", NULL, 10); left > 0; left--) {
        g_autofree char *table = g_strdup(same[g_rand_int_range(random, 0, COUNT_OF(same))].table);
        for (int changes = g_rand_int_range(random, 1, 6); changes > 0; changes--)
            table[g_rand_int_range(random, 0, (int)strlen(table))] =
                bytes[g_rand_int_range(random, 0, sizeof bytes - 1)];
        file_put("t.csv", table, -1);
        const struct outcome *outcome = overhead_run("t.csv --json --plot t.svg");
        ck_assert_msg(outcome->status ? g_str_has_prefix(outcome->err, "weft: ") : outcome->json != NULL,
                      "%s", table);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("overhead tables");
    TCase *tcase = harness_add_case(suite, "tables");
    tcase_add_loop_test(tcase, a_table_reads_as_the_clean_one, 0, COUNT_OF(same));
    tcase_add_loop_test(tcase, utf16_reads_as_the_clean_one, 0, 2);
    tcase_add_test(tcase, numbered_columns_are_repeats);
    tcase_add_test(tcase, the_user_settles_the_decimal_mark);
    tcase_add_test(tcase, a_column_gives_measured_overhead);
    tcase_add_loop_test(tcase, a_table_in_doubt_is_refused, 0, COUNT_OF(refused));
    tcase_add_test(tcase, other_files_and_huge_ones_are_refused);
    tcase_add_test(harness_add_case(suite, "damage"), a_damaged_table_gives_a_result_or_a_message);
    return suite;
}
