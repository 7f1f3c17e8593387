#include "model/nest.h"

enum { LIGHT_ITERATIONS_AN_ITEM = 64 };

static bool start_read(loop *l, const node *start)
{
    const node *declared =
        start->kind == CXCursor_DeclStmt && start->children->len == 1 ? node_child(start, 0) : NULL;
    if (declared && declared->variable) {
        l->counter = declared->variable;
        l->first = node_initializer(declared);
    } else if (node_is_binary(start, "=")) {
        l->counter = node_strip(node_child(start, 0))->variable;
        l->first = node_last(start);
    }
    return l->counter && l->first && !l->counter->is_static && type_is_integer(l->counter->type);
}

static bool step_read(loop *l, const node *step)
{
    const char *spelling = node_operator(step);
    if (!among(spelling, "++ -- += -=") || node_strip(node_child(step, 0))->variable != l->counter)
        return false;
    l->counts_down = *spelling == '-';
    long size = 1;
    if (spelling[1] == '=' && (!node_integer(node_last(step), &size) || size != 1)) l->step = node_last(step);
    return size > 0 && (!l->step || type_is_integer(node_strip(l->step)->type));
}

static bool test_read(loop *l, const node *test)
{
    if (!node_is_binary(test, "< <= > >= !=")) return false;
    bool reversed = node_strip(node_last(test))->variable == l->counter;
    if (node_strip(node_child(test, reversed))->variable != l->counter) return false;
    const char *spelling = node_operator(test);
    l->limit = node_child(test, !reversed);
    l->includes_limit = among(spelling, "<= >=");
    l->seeks_limit = same(spelling, "!=");
    if (!type_is_integer(l->limit->type)) return false;
    return l->seeks_limit ? !l->step : ((*spelling == '>') != reversed) == l->counts_down;
}

loop *loop_recognise(const node *statement)
{
    loop *l = NEW((loop){.statement = statement, .body = node_last(statement)});
    bool counts = statement->children->len == 4 && start_read(l, node_child(statement, 0)) &&
                  step_read(l, node_strip(node_child(statement, 2))) &&
                  test_read(l, node_strip(node_child(statement, 1))) &&
                  !variable_is_named_in(l->counter, l->limit) &&
                  !(l->step && variable_is_named_in(l->counter, l->step));
    return counts ? l : NULL;
}

static bool node_marks_loop(const node *n)
{
    return n->directive && n->directive->kind == DIRECTIVE_FOR;
}

static void strays_report(const node *body, const list *loops)
{
    WALK (n, body) {
        bool is_known = !node_marks_loop(n);
        EACH (loop, l, loops) is_known |= l->statement->parent == n;
        if (!is_known)
            node_error(n, "on a device, a parallel loop must be the last statement of its task, or of the "
                          "parallel loop around it; make a task of what follows");
    }
}

list *nest_find(const node *body)
{
    list *loops = list_new();
    unsigned owed = 0; /* to a collapse clause */
    for (const node *level = body;;) {
        list *preamble = list_new();
        while (level->kind == CXCursor_CompoundStmt && level->children) {
            EACH (node, statement, level->children) {
                if (statement->sibling) list_add(preamble, statement);
            }
            level = node_last(level);
        }
        if (node_marks_loop(level)) {
            owed = MAX(owed, level->directive->collapse);
            level = node_last(level);
        }
        if (!owed--) break;
        if (level->kind != CXCursor_ForStmt || loops->len == NEST_MOST_LOOPS) {
            node_error(level, level->kind == CXCursor_ForStmt ? "at most three nested loops can be parallel"
                                                              : "'collapse' needs another for loop here");
            return loops;
        }
        loop *l = loop_recognise(level);
        if (!l) {
            node_error(level, "a parallel loop counts an integer up or down to a limit, as in "
                              "for (int i = a; i < b; i += c)");
            return loops;
        }
        l->preamble = preamble;
        list_add(loops, l);
        level = l->body;
    }
    strays_report(body, loops);
    return loops;
}

static unsigned long type_mask(CXType type)
{
    return ULONG_MAX >> CHAR_BIT * (sizeof(long) - MIN(sizeof(long), (size_t)type_size(type)));
}

/* Overflow is undefined for the other counters. */
static bool counter_wraps(const loop *l)
{
    return !type_is_signed(l->counter->type) || type_size(l->counter->type) < (long)sizeof(int);
}

bool loop_may_step_round(const loop *l)
{
    return l->step && counter_wraps(l) && type_size(l->counter->type) < (long)sizeof(long);
}

static const char *bound_widen(const loop *l, const char *bound, const char *wide)
{
    bool is_cut = !type_is_signed(l->limit->type) && type_size(l->limit->type) < (long)sizeof(long);
    return format("(%s)%s%s", wide, is_cut ? "(unsigned)" : "", bound);
}

/* An unsigned test orders a narrow signed counter's values by their bits, with a gap before the negative
 * ones. This is the limit among those bits. */
static const char *limit_narrow(const loop *l, const char *limit)
{
    unsigned long mask = type_mask(l->counter->type), most = mask / 2;
    return format("(%1$s <= %2$#lxUL || %1$s >= %3$#lxUL ? %1$s & %4$#lxUL : %5$#lxUL)", limit, most,
                  type_mask(l->limit->type) - most, mask, most + (l->includes_limit == l->counts_down));
}

/* The test is made in the type that the limit has been converted to. */
const char *loop_count(const loop *l, const char *const bounds[3], const char *wide)
{
    const char *low = bounds[l->counts_down], *high = bounds[!l->counts_down];
    const char *first = bound_widen(l, bounds[0], wide), *limit = bound_widen(l, bounds[1], wide);
    bool is_unsigned = !type_is_signed(l->limit->type);
    unsigned long mask = type_mask(l->counter->type);
    if (is_unsigned && type_is_signed(l->counter->type) && counter_wraps(l)) {
        first = format("(%s & %#lxUL)", first, mask);
        limit = limit_narrow(l, limit);
    }
    const char *wide_low = l->counts_down ? limit : first, *wide_high = l->counts_down ? first : limit;
    const char *span = same(low, "0") ? wide_high : format("%s - %s", wide_high, wide_low);
    if (l->seeks_limit && (is_unsigned || counter_wraps(l))) return format("(%s) & %#lxUL", span, mask);

    const char *test = format("%s %s %s", is_unsigned ? wide_low : low, l->includes_limit ? "<=" : "<",
                              is_unsigned ? wide_high : high);
    if (loop_may_step_round(l)) {
        /* How far the first value is from the end of the type that the counter comes back in at. */
        unsigned long bias = type_is_signed(l->counter->type) && !is_unsigned ? mask / 2 + 1 : 0;
        return format("%s ? weft_turns_(%s((%s)%s + %#lxUL) & %#lxUL, %s%s, %s, %#lxUL) : 0", test,
                      l->counts_down ? "~" : "", wide, bounds[0], bias, mask, span,
                      l->includes_limit ? " + 1" : "", bounds[2], mask);
    }
    if (l->step) span = format("(%s%s) / %s", span, l->includes_limit ? "" : " - 1", bounds[2]);
    return format("%s ? %s%s : 0", test, span, l->step || l->includes_limit ? " + 1" : "");
}

long loop_iterations_an_item(const loop *l)
{
    WALK (n, l->body) {
        if (node_is_loop(n)) return 1;
    }
    return LIGHT_ITERATIONS_AN_ITEM;
}

/* Whether the loop's counter takes exactly the indices of a dimension. */
static bool loop_covers(const loop *l, const dimension *d)
{
    if (l->step || l->counts_down || l->includes_limit || !d->length->node) return false;
    const char *start = d->start->node ? node_key(d->start->node) : d->start->text;
    const char *length = node_key(d->length->node), *limit = node_key(l->limit);
    /* A narrower counter or a sum in a narrower type would wrap where the section does not. */
    if (!same(node_key(l->first), start) || type_size(l->counter->type) < (long)sizeof(int)) return false;
    return same(start, "0") ? same(limit, length) : same(limit, format("+(%s,%s)", start, length));
}

static bool target_covers(const node *target, const section *s, const list *loops)
{
    if (loops->len != s->dimensions->len) return false;
    for (size_t i = loops->len; i--;) {
        node *index, *base = node_indexed(node_strip(target), &index);
        const loop *l = list_at(loops, i);
        if (!base || !index || node_strip(index)->variable != l->counter ||
            !loop_covers(l, section_dimension(s, i)))
            return false;
        target = base;
    }
    return node_strip(target)->variable == s->root->variable;
}

/* No jump skips a statement, and the bounds mean what they do in the clause. */
static bool body_is_regular(const task *t, const node *body)
{
    WALK (n, body) {
        if (n->kind == CXCursor_ReturnStmt || n->kind == CXCursor_ContinueStmt ||
            n->kind == CXCursor_GotoStmt)
            return false;
    }
    EACH (parameter, p, t->parameters) {
        if (!p->is_expression && p->passing != PASS_PRIVATE && variable_changes_in(p->variable, body) &&
            !variable_is_array(p->variable))
            return false;
    }
    return true;
}

void nest_mark_overwritten(task *t, const list *loops)
{
    const node *body = task_own_version(t)->body;
    const loop *innermost = list_last(loops);
    if (!innermost || t->versions->len > 1 || !body_is_regular(t, body)) return;
    EACH (section, s, t->sections) {
        if (s->mode != MODE_OUT || !s->root->variable) continue;
        const node *mention = NULL;
        unsigned mentions = 0;
        EACH (node, n, s->root->variable->references) {
            if (node_holds(body, n->begin)) mention = n, mentions++;
        }
        if (mentions != 1) continue;
        const node *statement = mention;
        while (clang_isExpression(statement->parent->kind)) statement = statement->parent;
        bool always_runs = statement == innermost->body || (statement->parent == innermost->body &&
                                                            innermost->body->kind == CXCursor_CompoundStmt);
        s->is_overwritten = always_runs && node_is_binary(statement, "=") &&
                            target_covers(node_child(statement, 0), s, loops);
    }
}
