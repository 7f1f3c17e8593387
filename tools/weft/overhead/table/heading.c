#include "heading.h"

#include <string.h>

#include "number.h"
#include "pattern.h"

#define WORD(choices) "\\b(" choices ")\\b"
#define COUNT(choices) WORD("(n|num|nr)?(" choices ")")
#define TIME                                                                                                \
    "(run|wall|exec|clock)?times?|wall|wallclock|elapsed|duration|real|makespan|t|(lauf)?zeit|dauer|temps|" \
    "tiempo"
#define AVERAGE "mean|median|average|avg"
#define FILLER "total|run|clock|exec|execution|in|of|measured|to|solution|n|p|[0-9]+|" AVERAGE

struct rule {
    struct pattern pattern;
    int rank;
};

/* In each list the first match counts. Names reach the patterns as words, with a unit of time as UNIT. */
static struct rule count_rules[] = {
    {{.text = WORD("per|UNIT|id|usage|times?")}, 0},
    {{.text = COUNT("cores?|processors?|cpus|workers?|kerne|c(oe|œ)urs|núcleos")}, 3},
    {{.text = COUNT("threads?|ranks|procs?|process(es)?|nodes?|knoten|gpus?|devices|pes")}, 2},
    {{.text = COUNT("cpu|n|p|nt|count|tasks|jobs|concurrency|parallelism|clients|users")}, 1},
};
static struct rule throughput_rules[] = {
    {{.text = WORD("per UNIT|throughput|durchsatz|[kmgtp]?flops|[fqrt]ps|iops|[mg]lups|bandwidth|hz")}, 5},
    {{.text = WORD("speed ?up|rate|speed|performance")}, 2},
};
static struct rule time_rules[] = {
    {{.text = WORD(
          "std|stdd?ev|sd|dev|err|error|overhead|mpi|comm|idle|wait|user|sys|system|cpu|core|start|end")},
     0},
    {{.text = "^(?=.*" WORD(TIME "|UNIT") ")(" WORD(TIME "|UNIT|" FILLER) " ?)+$"}, 6},
    {{.text = "^median$"}, 4},
    {{.text = WORD(TIME "|UNIT|latency") "|^(" AVERAGE "|(run|trial|rep|t) [0-9]+)$"}, 3},
};

static int rules_rank(struct rule *rules, size_t count, const char *words)
{
    for (size_t i = 0; i < count; i++)
        if (pattern_finds(&rules[i].pattern, words)) return rules[i].rank;
    return 0;
}

/* "wallTime_2 [ms/op]" gives "wall time 2 ms per op". */
static char *name_words(const char *name)
{
    static struct pattern slash = {.text = "/"},
                          gap = {.text = "(?-i)[^\\pL0-9]+|(?<=\\p{Ll}{2})(?=\\p{Lu})|(?<=\\pL)(?=[0-9])"};
    g_autofree char *spelled = pattern_replace(&slash, name, " per ");
    g_autofree char *parted = pattern_replace(&gap, spelled, " ");
    return g_utf8_strdown(g_strstrip(parted), -1);
}

struct heading heading_read(const char *name)
{
    static struct pattern clock = {.text = "\\b(h+|m+)(:(mm|ss))+( or m:ss)?"}, hours = {.text = "h:mm(?!:)"},
                          over_unit = {.text = "^(" TIME ") per (?=\\pL+$)"},
                          minimum = {.text = "^min\\b|\\bmin(?= .)"};
    struct heading heading = {.hours_first = pattern_finds(&hours, name)};
    g_autofree char *unclocked = pattern_replace(&clock, name, " time "), *plain = name_words(unclocked);
    /* "time / s" is how physicists write a unit. */
    g_autofree char *united = pattern_replace(&over_unit, plain, "time ");
    g_autofree char *spelled = pattern_replace(&minimum, united, "least");
    g_auto(GStrv) list = g_strsplit(spelled, " ", -1);
    for (char **word = list; *word; word++) {
        double unit = unit_seconds(*word);
        if (unit == 0) continue;
        heading.unit = unit;
        g_free(*word);
        *word = g_strdup("UNIT");
    }
    g_autofree char *words = g_strjoinv(" ", list);
    heading.value_rank = rules_rank(throughput_rules, G_N_ELEMENTS(throughput_rules), words);
    heading.throughput = heading.value_rank > 0;
    if (!heading.throughput) heading.value_rank = rules_rank(time_rules, G_N_ELEMENTS(time_rules), words);
    if (heading.value_rank == 0)
        heading.count_rank = rules_rank(count_rules, G_N_ELEMENTS(count_rules), words);
    return heading;
}

bool heading_equal(const char *first, const char *second)
{
    g_autofree char *one = name_words(first), *other = name_words(second);
    return strcmp(one, other) == 0;
}

bool heading_repeats(const char *first, const char *second)
{
    static struct pattern digits = {.text = "[0-9]+"};
    g_autofree char *one = pattern_replace(&digits, first, "0"),
                    *other = pattern_replace(&digits, second, "0");
    return heading_equal(one, other) && !heading_equal(first, second);
}
