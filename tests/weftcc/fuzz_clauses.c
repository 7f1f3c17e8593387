/* Mutates well-formed pragmas. Whatever the parser accepts must be safe to paste into a probe, and must mean
 * the same when written out and read again. FUZZ_ROUNDS and FUZZ_SEED ask for a longer or another run. */
#include "support.h"
#include "syntax/clause.h"
#include "text/token.h"

#include <stdlib.h>

static const char *const seeds[] = {
    "task in(x[0:n], y[i]) out(*p) inout(a[i:h][j:w]) commute(s.m) device(cpu, opencl)",
    "task reduce(+: sum) reduce(max: v->most[:3]) priority(n > 1 ? 2 : 3) if(f(a, ':', \"])\"))",
    "task in(b[c ? 1 : 2:k][l][1:]), implements(f) opencl(\"a b.cl\", k) grid(w, h) workgroup(8, 8)",
    "wait in(((char *)p)[0:sizeof(struct s)]) inout(t[(int[]){1, 2}[i]])",
    "for collapse(2)",
};

static const char *const pieces[] = {"(",     ")",   "[",       "]",        "{",    "}",   ":",  ",",
                                     "?",     "\"",  "'",       "\\",       " ",    "*",   "++", "->",
                                     ";",     "#",   "in(",     "reduce(",  "&&:",  "1e+", ".",  "x",
                                     "[0:n]", "[:]", "opencl(", "\xC3\xA9", "\xFF", "\t"};

static const char *mutant_make(GRand *random)
{
    GString *text = g_string_append(text_new(), seeds[g_rand_int(random) % G_N_ELEMENTS(seeds)]);
    for (int edits = g_rand_int_range(random, 1, 4); edits--;) {
        gssize at = (gssize)(g_rand_int(random) % (text->len + 1));
        gssize length = (gssize)(g_rand_int(random) % 6);
        length = MIN(length, (gssize)text->len - at);
        switch (g_rand_int(random) % 4) {
        case 0:
            g_string_erase(text, at, length);
            break;
        case 1:
            g_string_insert(text, (gssize)(g_rand_int(random) % (text->len + 1)),
                            format("%.*s", (int)length, text->str + at));
            break;
        case 2:
            g_string_insert_c(text, at, (char)g_rand_int_range(random, ' ', 256));
            break;
        default:
            g_string_insert(text, at, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
        }
    }
    return text->str;
}

static const char *operands_write(const directive *d)
{
    GString *text = g_string_append(text_new(), "task");
    EACH (operand, o, d->operands) {
        text_add(text, " %s( %s%s%s ", mode_names[o->mode], o->reduction ? o->reduction : "",
                 o->reduction ? " : " : "", o->base->text);
        EACH (bracket, b, o->brackets)
            text_add(text, "[ %s %s %s ]", b->start ? b->start->text : "", b->is_index ? "" : ":",
                     b->length ? b->length->text : "");
        g_string_append(text, " )");
    }
    return text->str;
}

static bool expression_is_enclosed(const expression *e)
{
    GString *open = g_string_append(text_new(), "(");
    token t = token_read(format("%s); after", e->text));
    for (; open->len && t.kind != TOKEN_END; t = token_read(t.end)) {
        if (token_nesting(t) > 0) g_string_append_c(open, *t.begin);
        if (token_nesting(t) >= 0) continue;
        if (!among(format("%c%c", open->str[open->len - 1], *t.begin), "() [] {}")) return false;
        g_string_truncate(open, open->len - 1);
    }
    return *e->text && same(t.begin, "; after");
}

static unsigned setting(const char *name, unsigned usual)
{
    const char *value = getenv(name);
    return value ? (unsigned)strtoul(value, NULL, 10) : usual;
}

START_TEST(mutants_are_refused_with_a_reason_or_understood)
{
    GRand *random = g_rand_new_with_seed(setting("FUZZ_SEED", 1));
    unsigned rounds = setting("FUZZ_ROUNDS", 30000), accepted = 0;
    for (unsigned round = 0; round < rounds; round++) {
        const char *text = mutant_make(random), *error;
        const directive *d = directive_parse(text, &error);
        if (!d && !*error) ck_abort_msg("no reason for: %s", text);
        if (d) {
            accepted++;
            EACH (expression, e, d->expressions) {
                if (!expression_is_enclosed(e))
                    ck_abort_msg("'%s' breaks out of a probe in: %s", e->text, text);
            }
            const directive *again = directive_parse(operands_write(d), &error);
            if (!again || !same(operands_write(again), operands_write(d)))
                ck_abort_msg("this reads differently a second time: %s", text);
        }
        pool_release();
    }
    g_rand_free(random);
    ck_assert_uint_gt(accepted, rounds / 20);
    ck_assert_uint_lt(accepted, rounds / 2);
}
END_TEST

START_TEST(the_seeds_are_accepted)
{
    const char *error;
    ck_assert_msg(directive_parse(seeds[_i], &error), "%s", error);
    pool_release();
}
END_TEST

START_TEST(a_conditional_keeps_its_colon)
{
    const char *error;
    ck_assert_str_eq(operands_write(directive_parse("wait in(b[k][c ? 1 : 2:n][l][1:])", &error)),
                     "task in( b[k] [ c ? 1 : 2 : n ][ l   ][ 1 :  ] )");
    pool_release();
}
END_TEST

START_TEST(deep_brackets_are_refused)
{
    const char *error;
    ck_assert_ptr_null(
        directive_parse(format("task in%s", (char *)pool_keep(g_strnfill(100000, '('), g_free)), &error));
    ck_assert_str_eq(error, "brackets nest more than 200 deep");
    pool_release();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("clauses");
    TCase *all = tcase_create("all");
    tcase_set_timeout(all, 0);
    tcase_add_test(all, mutants_are_refused_with_a_reason_or_understood);
    tcase_add_loop_test(all, the_seeds_are_accepted, 0, G_N_ELEMENTS(seeds));
    tcase_add_test(all, a_conditional_keeps_its_colon);
    tcase_add_test(all, deep_brackets_are_refused);
    suite_add_tcase(suite, all);
    return suite;
}
