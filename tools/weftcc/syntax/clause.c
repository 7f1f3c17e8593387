#include "syntax/clause.h"

#include "text/token.h"

enum { DEEPEST_BRACKET = 200, LONGEST_HINTED_WORD = 24 };

const char *const mode_names[MODE_COUNT] = {"in", "out", "inout", "commute", "reduce", "scratch"};

static const char *const directive_names[] = {"task", "wait", "for", "atomic"};
static const char *const clause_names[] = {
    [DIRECTIVE_TASK] =
        ("in out inout overwrite commute reduce scratch shared priority if name device on_device implements "
         "opencl grid workgroup"),
    [DIRECTIVE_WAIT] = "in out inout",
    [DIRECTIVE_FOR] = "collapse",
    [DIRECTIVE_ATOMIC] = "",
};

typedef struct parser {
    directive *directive;
    const char *clause;
    const char *error; /* the first */
} parser;

static void parser_fail(parser *p, const char *message)
{
    if (!p->error) p->error = message;
}

static size_t word_distance(const char *a, const char *b)
{
    size_t row[LONGEST_HINTED_WORD + 1], length = strlen(a);
    if (length > LONGEST_HINTED_WORD) return length;
    for (size_t i = 0; i <= length; i++) row[i] = i;
    for (; *b; b++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (g_ascii_tolower(a[i - 1]) != *b);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static const char *word_hint(const char *word, const char *choices)
{
    static const char *const foreign[][2] = {
        {"reduction", "reduce"}, {"commutative", "commute"}, {"taskwait", "wait"}, {"input", "in"},
        {"output", "out"},       {"ndrange", "grid"},        {"label", "name"},    {"file", "opencl"}};
    static const char *const advice[][2] = {
        {"firstprivate", "leave it out, since locals in no clause are copied"},
        {"private", "declare the variable inside the task, or use 'scratch'"},
        {"depend", "write in(...), out(...) or inout(...)"},
        {"concurrent", "use 'reduce' or 'commute', or 'shared' for data under a lock"},
        {"on", "write 'wait inout(x)' to wait for x, or 'on_device(i)' to place a task"},
        {"noflush", "call weft_drain()"},
        {"target", "put 'device(opencl)' on the task itself"},
        {"smp", "write 'cpu'"},
        {"cuda gpu", "write 'opencl'"},
        {"copy_deps copy_in copy_out copy_inout no_copy_deps map",
         "leave it out, since the data clauses move data"},
        {"final untied tied mergeable default", "leave it out"}};
    for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
        if (among(word, advice[i][0])) return advice[i][1];
    if (g_str_has_prefix(word, "weak")) word += strlen("weak");
    const char *best = NULL;
    size_t least = 3;
    for (char **choice = pool_keep(g_strsplit(choices, " ", 0), (GDestroyNotify)g_strfreev); *choice;
         choice++) {
        size_t distance = word_distance(word, *choice);
        for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++)
            if (same(word, foreign[i][0]) && same(*choice, foreign[i][1])) distance = 0;
        if (distance < least) least = distance, best = *choice;
    }
    return best ? format("did you mean '%s'?", best) : format("the choices are: %s", choices);
}

static const char *brackets_check(const char *text)
{
    char closers[DEEPEST_BRACKET];
    size_t depth = 0;
    for (token t = token_read(text); t.kind != TOKEN_END; t = token_read(t.end)) {
        if (token_is(t, ";")) return "stray ';' in the pragma; a section is [start:length]";
        if (token_is(t, "#")) return "stray '#' in the pragma; give each pragma its own line";
        if (token_nesting(t) > 0) {
            if (depth == DEEPEST_BRACKET) return format("brackets nest more than %d deep", DEEPEST_BRACKET);
            closers[depth++] = (char)(*t.begin == '(' ? ')' : *t.begin == '[' ? ']' : '}');
        } else if (token_nesting(t) < 0 && (!depth || closers[--depth] != *t.begin)) {
            return format("unmatched '%c' in the pragma", *t.begin);
        }
    }
    return depth ? format("missing '%c' in the pragma", closers[depth - 1]) : NULL;
}

static const char *text_between(const char *begin, const char *end)
{
    return g_strstrip(pool_keep(g_strndup(begin, (size_t)(end - begin)), g_free));
}

/* Splits at separators outside brackets. The colon of a ?: separates nothing. */
static list *text_split(const char *text, const char *separator)
{
    list *parts = list_new();
    int conditionals = 0;
    token t = token_read(text);
    for (; t.kind != TOKEN_END; t = token_read(t.end)) {
        if (token_nesting(t) > 0) {
            t = token_closing(t);
        } else if (token_is(t, "?")) {
            conditionals++;
        } else if (conditionals) {
            conditionals -= token_is(t, ":");
        } else if (token_is(t, separator)) {
            list_add(parts, text_between(text, t.begin));
            text = t.end;
        }
    }
    list_add(parts, text_between(text, t.begin));
    return parts;
}

static expression *expression_parse(parser *p, const char *text)
{
    if (!*text) parser_fail(p, format("an expression is missing in '%s'", p->clause));
    for (token t = token_read(text); t.kind != TOKEN_END; t = token_read(t.end))
        if (t.kind == TOKEN_PUNCTUATOR && operator_assigns(token_text(t)))
            parser_fail(p, format("'%s' has a side effect, which other compilers would skip with the pragma; "
                                  "move it to a statement",
                                  text));
    expression *e = NEW((expression){.text = text});
    list_add(p->directive->expressions, e);
    return e;
}

static bracket *bracket_parse(parser *p, const list *bounds)
{
    const char *start = list_at(bounds, 0), *length = list_at(bounds, 1);
    if (bounds->len > 2) parser_fail(p, "a section is [start:length], and has no stride");
    bracket *b = NEW((bracket){.is_index = !length});
    if (*start || !length) b->start = expression_parse(p, start);
    if (length && *length) b->length = expression_parse(p, length);
    return b;
}

static void operand_parse(parser *p, const char *text, enum mode mode, const char *reduction)
{
    operand *o = NEW((operand){.text = text, .mode = mode, .reduction = reduction, .brackets = list_new()});
    if (*text == '[') parser_fail(p, format("'%s' starts with a shape; write [n]p as p[0:n]", text));
    if (*text == '{') parser_fail(p, "a clause cannot iterate; name one section that holds them all");
    o->overwrites = same(p->clause, "overwrite");
    for (token t = token_read(text); t.kind != TOKEN_END; t = token_read(t.end)) {
        token open = t;
        if (token_nesting(t) > 0) t = token_closing(t);
        list *bounds = token_is(open, "[") ? text_split(text_between(open.end, t.begin), ":") : NULL;
        if (!o->base && bounds && bounds->len > 1)
            o->base = expression_parse(p, text_between(text, open.begin));
        if (o->base && bounds) list_add(o->brackets, bracket_parse(p, bounds));
        if (o->base && !bounds) parser_fail(p, format("nothing may follow the section in '%s'", text));
        if (token_is(t, ":")) parser_fail(p, format("stray ':' in '%s(%s)'", p->clause, text));
    }
    if (!o->base) o->base = expression_parse(p, text);
    list_add(p->directive->operands, o);
}

static void operands_parse(parser *p, const char *text, enum mode mode)
{
    const char *reduction = NULL;
    if (mode == MODE_REDUCE) {
        token name = token_read(text), colon = token_read(name.end);
        reduction = token_text(name);
        text = colon.end;
        if (!token_is(colon, ":") || (name.kind != TOKEN_WORD && !among(reduction, "+ * & | ^ && ||")))
            parser_fail(
                p, "'reduce' starts with an operator and a colon: + * min max & | ^ && || or a weft_reducer");
    }
    list *parts = text_split(text, ",");
    EACH (char, part, parts) operand_parse(p, part, mode, reduction);
}

static const char *word_parse(parser *p, const char *text)
{
    token t = token_read(text);
    if (t.kind != TOKEN_WORD || *t.end)
        parser_fail(p, format("'%s' needs a name, not '%s'", p->clause, text));
    return text;
}

static void devices_parse(parser *p, const list *names)
{
    EACH (char, name, names) {
        if (!among(name, "cpu opencl"))
            parser_fail(p, format("unknown device '%s'; %s", name, word_hint(name, "cpu opencl")));
        p->directive->devices |= same(name, "cpu") ? DEVICE_CPU : DEVICE_OPENCL;
    }
}

static void file_parse(parser *p, const list *arguments)
{
    const char *name = list_at(arguments, 0);
    size_t length = strlen(name);
    if (length < 3 || *name != '"' || name[length - 1] != '"' || name[length - 2] == '\\' ||
        *token_read(name).end || arguments->len > 2) {
        parser_fail(p, "'opencl' takes a file name in quotes, and optionally the name of the kernel");
        return;
    }
    p->directive->file = pool_keep(g_strcompress(text_between(name + 1, name + length - 1)), g_free);
    if (arguments->len == 2) p->directive->entry = word_parse(p, list_at(arguments, 1));
}

static const char *literals_parse(parser *p, const char *text)
{
    if (!g_regex_match_simple("^(\"([^\"\\\\]|\\\\.)++\"\\s*)+$", text, G_REGEX_RAW, 0))
        parser_fail(p, format("'%s' takes some text in quotes", p->clause));
    return text;
}

static list *extents_parse(parser *p, const list *arguments)
{
    list *extents = list_new();
    if (arguments->len > 3) parser_fail(p, format("'%s' takes one to three sizes", p->clause));
    EACH (char, argument, arguments) list_add(extents, expression_parse(p, argument));
    return extents;
}

static void clause_parse(parser *p, const char *text, GHashTable *seen)
{
    directive *d = p->directive;
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        if (!same(p->clause, mode_names[mode]) && !(mode == MODE_OUT && same(p->clause, "overwrite")))
            continue;
        operands_parse(p, text, mode);
        return;
    }
    list *arguments = text_split(text, ",");
    if (same(p->clause, "shared")) {
        EACH (char, name, arguments) list_add(d->shared, expression_parse(p, word_parse(p, name)));
        return;
    }
    if (!g_hash_table_add(seen, (char *)p->clause)) parser_fail(p, format("'%s' is given twice", p->clause));
    if (same(p->clause, "name")) d->name = literals_parse(p, text);
    if (same(p->clause, "on_device")) d->on_device = expression_parse(p, text);
    if (same(p->clause, "priority")) d->priority = expression_parse(p, text);
    if (same(p->clause, "if")) d->condition = expression_parse(p, text);
    if (same(p->clause, "device")) devices_parse(p, arguments);
    if (same(p->clause, "implements")) d->implements = word_parse(p, text);
    if (same(p->clause, "opencl")) file_parse(p, arguments);
    if (same(p->clause, "grid")) d->grid = extents_parse(p, arguments);
    if (same(p->clause, "workgroup")) d->workgroup = extents_parse(p, arguments);
    if (same(p->clause, "collapse")) {
        if (!among(text, "1 2 3")) parser_fail(p, "'collapse' takes 1, 2 or 3");
        d->collapse = (unsigned)g_ascii_digit_value(*text);
    }
}

static void clauses_parse(parser *p, token t)
{
    const char *choices = clause_names[p->directive->kind];
    for (GHashTable *seen = table_new(); t.kind != TOKEN_END && !p->error;) {
        p->clause = token_text(t);
        token open = token_read(t.end), close = token_closing(open);
        if (!among(p->clause, choices))
            parser_fail(p, format("unknown clause '%s' on '%s'; %s", p->clause,
                                  directive_names[p->directive->kind], word_hint(p->clause, choices)));
        if (!token_is(open, "("))
            parser_fail(p, format("'%s' needs its arguments in parentheses", p->clause));
        if (!p->error) clause_parse(p, text_between(open.end, close.begin), seen);
        t = token_read(close.end);
        if (token_is(t, ",")) t = token_read(t.end);
    }
}

static void devices_settle(parser *p)
{
    directive *d = p->directive;
    if (!d->devices && d->file) d->devices = d->implements ? DEVICE_OPENCL : DEVICE_CPU | DEVICE_OPENCL;
    if (!d->devices) d->devices = DEVICE_CPU;
    if (d->file) d->devices |= DEVICE_OPENCL;
    if (!d->file != !d->grid) parser_fail(p, "'opencl(\"file\")' and 'grid' go together");
    if (d->workgroup && !(d->devices & DEVICE_OPENCL))
        parser_fail(p, "'workgroup' needs 'opencl' among the devices");
    if (d->implements && (d->priority || d->condition || d->name || d->on_device))
        parser_fail(p,
                    format("'priority', 'if', 'name' and 'on_device' belong on '%s' itself", d->implements));
}

directive *directive_parse(const char *text, const char **error)
{
    directive *d = NEW((directive){.text = text,
                                   .operands = list_new(),
                                   .shared = list_new(),
                                   .expressions = list_new(),
                                   .collapse = 1});
    parser p = {.directive = d, .error = brackets_check(text)};
    token first = token_read(text);
    while (d->kind < DIRECTIVE_ATOMIC && !token_is(first, directive_names[d->kind])) d->kind++;
    if (!token_is(first, directive_names[d->kind]))
        parser_fail(&p, format("unknown directive '%s'; %s", token_text(first),
                               word_hint(token_text(first), "task wait for atomic")));
    clauses_parse(&p, token_read(first.end));
    devices_settle(&p);
    *error = p.error;
    return p.error ? NULL : d;
}
