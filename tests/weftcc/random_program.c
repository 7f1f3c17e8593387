/* Prints a program of random functions without undefined behaviour, which one task calls on many inputs.
 * usage: random-program SEED */
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(*-magic-numbers): they weigh the choices */
enum { FUNCTIONS = 5, STATEMENTS = 7, DEPTH = 3 };

/* From INT on, the later of two types is the one that C converts both to. */
typedef enum { BOOL, CHAR, SCHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, FLOAT, DOUBLE, TYPES } type;

static const char *const type_names[TYPES] = {"bool", "char",     "int8_t",    "uint8_t", "short", "uint16_t",
                                              "int",  "unsigned", "long long", "size_t",  "float", "double"};

typedef struct {
    const char *text;
    type type;
} term;

static GRand *chance;
static GStringChunk *texts;

static int below(int limit)
{
    return g_rand_int_range(chance, 0, limit);
}

static G_GNUC_PRINTF(1, 2) const char *text(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    g_autofree char *made = g_strdup_vprintf(pattern, arguments);
    va_end(arguments);
    return g_string_chunk_insert(texts, made);
}

static const char *one_of(const char *words)
{
    g_auto(GStrv) all = g_strsplit(words, " ", 0);
    return text("%s", all[below((int)g_strv_length(all))]);
}

static type common(type a, type b)
{
    return MAX(INT, MAX(a, b));
}

static bool overflows(type t)
{
    return t == INT || t == LONG;
}

static const char *stirrer(type t)
{
    return t < FLOAT ? "stir" : "stir_real";
}

static term expression(int depth);

/* What is not a number or is out of range has no integer. */
static term integer_from(term a)
{
    if (a.type < FLOAT) return a;
    return (term){text("(int)fmin(fmax(%s, -1e9), 1e9)", a.text), INT};
}

static term integer(int depth)
{
    return integer_from(expression(depth));
}

static const char *value_for(type t, int depth)
{
    return (t == BOOL || t >= FLOAT ? expression(depth) : integer(depth)).text;
}

static term variable(int depth)
{
    type t = below(TYPES);
    switch (below(depth > 0 ? 6 : 4)) {
    case 0:
        return (term){text("s.m%d", t), t};
    case 1:
        return (term){text("p->m%d", t), t};
    case 4:
        return (term){text("a%d[%s & 3]", t, integer(depth - 1).text), t};
    case 5:
        return (term){text("(*(a%d + (%s & 3)))", t, integer(depth - 1).text), t};
    default:
        return (term){text("v%d", t), t};
    }
}

static term constant(void)
{
    static const char *const spellings[] = {
        [INT] = "0 1 7 (-3) 255 'a' '\\377' INT_MAX INT_MIN LOW HIGH narrow",
        [UINT] = "1U 0x80000000 UINT_MAX",
        [LONG] = "5L 2147483648 (-2147483648) LLONG_MIN LLONG_MAX",
        [ULONG] = "3UL 0xffffffffffffffff sizeof(record) sizeof(v1+v2) sizeof'a'",
        [FLOAT] = "0.1F 3.F 1e-40F 16777217.F FLT_MAX third",
        [DOUBLE] = "0.1 (-0.0) 1e300 0x1p-1060 2.5 DBL_EPSILON"};
    type t = below(2) ? INT : INT + below(TYPES - INT);
    return (term){one_of(spellings[t]), t};
}

static term small(term a)
{
    return a.type < USHORT ? a : (term){text("(%s %% 30011)", a.text), common(a.type, INT)};
}

/* Neither 0 nor -1. */
static term divisor(term a)
{
    const char *sign = one_of("+ -");
    return (term){text("(%s((%s & 63) + 2))", sign, a.text), common(a.type, INT)};
}

static term arithmetic(int depth)
{
    const char *sign = one_of("+ - * /");
    term a = expression(depth), b = expression(depth);
    type t = common(a.type, b.type);
    if (t < FLOAT && *sign == '/')
        sign = one_of("/ %"), b = divisor(b);
    else if (overflows(t))
        a = small(a), b = small(b);
    return (term){text("(%s %s %s)", a.text, sign, b.text), t};
}

static term shift(int depth)
{
    term a = integer(depth), b = integer(depth);
    type t = common(a.type, INT);
    int most = t < LONG ? 31 : 63;
    if (below(2)) return (term){text("(%s >> (%s & %d))", a.text, b.text, most), t};
    if (overflows(t)) return (term){text("((%s & 0x7fff) << (%s & %d))", a.text, b.text, most / 2), t};
    return (term){text("(%s << (%s & %d))", a.text, b.text, most), t};
}

static term call(int depth)
{
    term a = expression(depth), whole = integer_from(a);
    switch (below(6)) {
    case 0:
        return (term){text("%s(%s)", one_of("sqrt fabs floor rint round trunc"), a.text), DOUBLE};
    case 1:
        return (term){text("%s(%s)", one_of("sqrtf fabsf ceilf rintf roundf"), a.text), FLOAT};
    case 2:
        return (term){text("abs((int)%s %% 1000)", whole.text), INT};
    case 3:
        return (term){
            text("%s(%s | 1)", one_of("__builtin_popcount __builtin_clz __builtin_clzll"), whole.text), INT};
    case 4:
        return (term){text("__builtin_expect(%s, 0)", whole.text), LONG};
    default:
        return (term){text("lround(%s %% 1000 / 4.0)", whole.text), LONG};
    }
}

static term expression(int depth)
{
    if (depth-- <= 0) return below(4) ? variable(0) : constant();
    int choice = below(13);
    if (choice < 3) return arithmetic(depth);
    if (choice == 3) return shift(depth);
    if (choice == 4) return call(depth);
    if (choice == 5) return variable(depth + 1);
    if (choice == 6) {
        type t = below(TYPES);
        const char *value = value_for(t, depth);
        return (term){
            below(4) ? text("((%s)%s)", type_names[t], value) : text("((%s){%s})", type_names[t], value), t};
    }
    term a = expression(depth);
    if (choice == 7 && a.type >= FLOAT) return (term){text("(-%s)", a.text), a.type};
    if (choice == 7) return (term){text("(%s%s)", one_of("- ~ +"), small(a).text), common(a.type, INT)};
    if (choice == 8) return (term){text("(!%s)", a.text), INT};
    term b = expression(depth);
    if (choice == 9) return (term){text("(%s %s %s)", a.text, one_of("< <= > >= == != && ||"), b.text), INT};
    if (choice == 10)
        return (term){text("(%s ? %s : %s)", expression(depth).text, a.text, b.text), common(a.type, b.type)};
    if (choice == 11) return (term){text("((void)%s, %s)", a.text, b.text), b.type};
    a = integer_from(a), b = integer_from(b);
    return (term){text("(%s %s %s)", a.text, one_of("& | ^"), b.text), common(a.type, b.type)};
}

static void assignment_print(void)
{
    term a = variable(2), b = a.type >= FLOAT || a.type == BOOL ? expression(DEPTH) : integer(DEPTH);
    const char *sign = one_of("= = += -= *= /=");
    if (!below(8) && !overflows(a.type)) {
        const char *step = one_of("++ --");
        printf("h = %s(h, %s);\n", stirrer(a.type),
               below(2) ? text("%s%s", a.text, step) : text("%s%s", step, a.text));
        return;
    }
    if (a.type < FLOAT && !below(8)) {
        int most = a.type < LONG ? 31 : 63;
        bool goes_left = a.type == UINT || a.type == ULONG || a.type == UCHAR;
        sign = goes_left ? "<<=" : ">>=";
        b.text = text("%s & %d", integer_from(b).text, a.type == UCHAR ? 15 : most);
    } else if (a.type <= USHORT && a.type > BOOL && !below(8)) {
        sign = one_of("*= /=");
        b.text = *sign == '*' ? "0.7F" : "1.3F";
    } else if (common(a.type, b.type) < FLOAT && *sign == '/') {
        sign = one_of("/= %="), b = divisor(b);
    } else if (overflows(common(a.type, b.type)) && *sign != '=') {
        b = small(b);
        if (a.type >= INT) sign = one_of("&= |= ^=");
    }
    printf("%s %s %s;\n", a.text, sign, b.text);
}

/* GCC and Clang have it, and it holds every value of every integer type. */
typedef __int128 whole;

static whole converted(whole value, type t)
{
    static const int bits[] = {[SCHAR] = 8, [UCHAR] = 8, [SHORT] = 16, [USHORT] = 16,
                               [INT] = 32,  [UINT] = 32, [LONG] = 64,  [ULONG] = 64};
    whole size = (whole)1 << bits[t];
    value &= size - 1;
    bool is_signed = t == SCHAR || t == SHORT || overflows(t);
    return is_signed && value >= size / 2 ? value - size : value;
}

/* Near a place where some type wraps. */
static whole bound(type t)
{
    static const int edges[] = {7, 8, 15, 16, 31, 32, 63, 64};
    return converted(((whole)1 << edges[below(G_N_ELEMENTS(edges))]) + below(21) - 10, t);
}

static bool test_holds(const char *test, whole a, whole b)
{
    if (*test == '!') return a != b;
    return a == b ? test[1] == '=' : (a < b) == (*test == '<');
}

/* weftcc counts the iterations of this loop in advance, as it does a marked one's. False if it would not end
 * soon, or not be defined. */
static bool counted_loop_print(void)
{
    type t = SCHAR + below(FLOAT - SCHAR), limit_type = SCHAR + below(FLOAT - SCHAR),
         both = common(t, limit_type);
    const char *test = one_of("< <= > >= !=");
    bool goes_down = *test == '!' ? below(2) : *test == '>';
    int step = *test == '!' || below(2) ? 1 : 1 + below(below(2) ? 9 : 20000), turns = 0;
    whole first = bound(t), limit = bound(limit_type);
    for (whole i = first; test_holds(test, converted(i, both), converted(limit, both)); i = converted(i, t)) {
        i += goes_down ? -step : step;
        if (++turns > 300 || (overflows(t) && i != converted(i, t))) return false;
    }
    if (!turns && below(20)) return false;
    printf("{\ndouble sum = 0;\n#pragma omp simd reduction(+ : sum)\n"
           "for (%1$s i = (%1$s)%2$luUL; i %3$s (%4$s)%5$luUL; i %6$c= %7$d) sum += (i & 0xfff) + 1;\n"
           "h = stir_real(h, sum);\n}\n",
           type_names[t], (unsigned long)first, test, type_names[limit_type], (unsigned long)limit,
           goes_down ? '-' : '+', step);
    return true;
}

static void statement_print(int depth)
{
    switch (depth ? below(12) : -1) {
    case 0:
        printf("if (%s) {\n", expression(2).text);
        statement_print(depth - 1);
        puts("} else");
        statement_print(depth - 1);
        break;
    case 1:
        printf("for (%1$s i%2$d = 125; i%2$d != (%1$s)130; i%2$d++) {\n",
               type_names[CHAR + below(TYPES - CHAR)], depth);
        statement_print(depth - 1);
        const char *jump = one_of("break continue");
        printf("if (%s) %s;\nh = stir_real(h, i%d);\n}\n", expression(1).text, jump, depth);
        break;
    case 2:
        printf("switch (%s & 3) {\ncase 0:\n", integer(2).text);
        statement_print(depth - 1);
        puts("break;\ncase 'b' - 'a':");
        statement_print(depth - 1);
        puts("default:");
        statement_print(depth - 1);
        puts("}");
        break;
    case 3:
        printf("p = %s ? &s : &t;\n", expression(1).text);
        break;
    case 4: {
        type t = below(TYPES);
        printf("t = %s;\n", below(2) ? "s" : text("(record){.m%d = %s}", t, value_for(t, 2)));
        break;
    }
    case 5:
    case 6: {
        term a = expression(DEPTH);
        printf("h = %s(h, %s);\n", stirrer(a.type), a.text);
        break;
    }
    default:
        assignment_print();
    }
}

static void function_print(int number)
{
    printf("static uint64_t f%d(record s, uint64_t h)\n{\nrecord t = s, *p = &t;\n", number);
    for (type t = 0; t < TYPES; t++)
        printf("%1$s v%2$d = s.m%2$d, a%2$d[4] = {v%2$d, 1, [3] = 100};\n", type_names[t], t);
    for (int i = 0; i < STATEMENTS; i++) statement_print(2);
    while (!counted_loop_print()) continue;
    for (type t = 0; t < TYPES; t++)
        printf("h = %2$s(%2$s(%2$s(%2$s(h, v%1$d), s.m%1$d), t.m%1$d), a%1$d[h & 3]);\n", t, stirrer(t));
    puts("return h;\n}\n");
}

static const char start[] =
    "#include <float.h>\n#include <limits.h>\n#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n"
    "#include <stdio.h>\n#include <stdlib.h>\n"
    "enum { N = 24, LOW = -5, HIGH = 1 << 30 };\n"
    "static const short narrow = -300;\nstatic const float third = 1.0F / 3;\n"
    "static uint64_t stir(uint64_t h, uint64_t x) { return (h ^ x ^ h >> 29) * 0x9e3779b97f4a7c15; }\n"
    "static uint64_t stir_real(uint64_t h, double x)\n"
    "{ union { double real; uint64_t bits; } u = {x}; return stir(h, x != x ? 1 : u.bits); }\n";

int main(int argc, char **argv)
{
    if (argc != 2) return 2;
    chance = g_rand_new_with_seed((guint32)strtoul(argv[1], NULL, 10));
    texts = g_string_chunk_new(1 << 16);
    printf("%stypedef struct {\n", start);
    for (int i = 0, first = below(TYPES); i < TYPES; i++) {
        int t = (first + 5 * i) % TYPES;
        printf("%s m%d;\n", type_names[t], t);
    }
    printf("} %s record;\n", below(4) ? "" : "__attribute__((packed))");
    for (int f = 0; f < FUNCTIONS; f++) function_print(f);
    printf("#pragma weft task in(x[0:N]) out(y[0:N]) device(cpu, opencl)\n"
           "static void all(const record *x, uint64_t (*y)[%d])\n{\n#pragma weft for\nfor (int i = 0; i < N; "
           "i++) {\n",
           FUNCTIONS);
    for (int f = 0; f < FUNCTIONS; f++) printf("y[i][%1$d] = f%1$d(x[i], i);\n", f);
    printf("}\n}\n\nint main(void)\n{\nstatic record x[N];\nstatic uint64_t y[N][%d];\nuint64_t h = 1;\n"
           "for (int i = 0; i < N; i++) {\n",
           FUNCTIONS);
    for (type t = 0; t < TYPES; t++)
        printf("h = stir(h, i), x[i].m%d = ((int64_t)h >> (h >> 20 & 63))%s;\n", t,
               t >= FLOAT ? " / 7.0" : "");
    printf("}\nall(x, y);\n#pragma weft wait\nfor (int f = 0; f < %d; f++) {\nh = 0;\n"
           "for (int i = 0; i < N; i++) h = stir(h, y[i][f]);\n"
           "printf(\"f%%d h%%llx\\n\", f, (unsigned long long)h);\n}\n}\n",
           FUNCTIONS);
    g_string_chunk_free(texts);
    g_rand_free(chance);
}
/* NOLINTEND(*-magic-numbers) */
