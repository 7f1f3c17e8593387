/* The CPU version of a nest that reduces in its kernel's order: a copy of the task's body, in which the
 * marked loops go block by block. The copy takes weft_into3 for the result of argument 3, and weft_own3 for
 * where the user's names lead. */
#include "host/host.h"

/* Stands for the user's code while generated code is put around it. */
#define HOLE "weft_hole"

static const team alone = {"0", "1", ""};

typedef struct copier {
    const source *source;
    const order *order;
} copier;

static const char *user_text(const copier *c, size_t begin, size_t end)
{
    return format("%s%s", source_marker(c->source, begin), source_render(c->source, begin, end));
}

/* Fills the holes of `code` in turn, so that the user's lines keep their numbers and their warnings. */
static const char *holes_fill(const copier *c, const node *at, const char *code, const list *fillings)
{
    GString *text = text_new();
    EACH (char, filling, fillings) {
        const char *hole = strstr(code, HOLE);
        text_add(text, "%s%s",
                 source_generated(c->source, at->begin, format("%.*s", (int)(hole - code), code)), filling);
        code = hole + strlen(HOLE);
    }
    return g_string_append(text, source_generated(c->source, at->begin, code))->str;
}

static const char *block_end(const order *o)
{
    GString *text = text_new();
    g_string_append(text, order_lanes_combine(o, &alone, "weft_used"));
    EACH (ordered, r, o->reductions) {
        const char *total = format("weft_total%u[weft_i]", r->arg),
                   *result = format("weft_lanes%u[weft_i][0]", r->arg);
        g_string_append(
            text, order_each(r, format("%s = %s;", total,
                                       reducer_combine(r->reducer, r->section->scalar, total, result))));
    }
    return text->str;
}

/* Other pragmas before the loop are for a loop that the copy does not have. */
static size_t loop_begin(const copier *c, const loop *l)
{
    const node *parent = l->statement->parent;
    if (parent->directive && parent->directive->kind == DIRECTIVE_FOR) return parent->directive->begin;
    const char *text = c->source->text;
    size_t begin = l->statement->begin;
    const source_line *line = source_line_at(c->source, begin);
    if (line->offset + strspn(text + line->offset, " ") != begin) return begin;
    for (line--; line->offset; line--) {
        const char *first = text + line->offset + strspn(text + line->offset, " ");
        if (*first != '#' && *first != '\n') break;
        if (g_str_has_prefix(first, "#pragma")) begin = line->offset;
    }
    return begin;
}

static const char *code_copy(const copier *c, const node *code, size_t level);

static const char *loop_copy(const copier *c, size_t level)
{
    const order *o = c->order;
    const loop *l = list_at(o->loops, level);
    size_t d = o->loops->len - 1 - level;
    const node *start = node_child(l->statement, 0), *step = node_child(l->statement, 2);
    const char *counter = source_render(c->source, node_child(node_strip(step), 0)->begin,
                                        node_child(node_strip(step), 0)->end);
    const char *bounds[] = {"weft_first", "weft_limit", "weft_step"};

    GString *code = text_new();
    text_add(code,
             HOLE ";\nconst __auto_type weft_first = " HOLE ";\nconst __auto_type weft_limit = +(" HOLE ");\n"
                  "const __auto_type weft_step = +(" HOLE ");\nconst unsigned long weft_count%zu = %s;\n%s",
             d, loop_count(l, bounds, "unsigned long"),
             order_share_declare(o, level, format("weft_blocks%zu", d)));
    const char *next_block =
        format("if (weft_k%1$zu == weft_end%1$zu) {\n%2$s}\n", d,
               text_indent(format("%s%sweft_used = 0;\nweft_end%zu += weft_share%zu;\n", block_end(o),
                                  order_lanes_clear(o, &alone, "weft_used"), d, d)));
    const char *turn =
        d ? HOLE "\n"
          : format("const long weft_run = weft_count0 - weft_k0 < %1$d ? weft_count0 - weft_k0 : %1$d;\n"
                   "if (weft_used < weft_run) weft_used = weft_run;\n%2$s",
                   ORDER_LANES, order_lanes_run(o, &alone, ", " HOLE, "    do " HOLE " while (0);\n"));
    text_add(code,
             "unsigned long weft_k%1$zu = 0, weft_end%1$zu = weft_share%1$zu;\n"
             "for (; weft_k%1$zu < weft_count%1$zu; weft_k%1$zu += %2$s) {\n%3$s%4$s}\n",
             d, d ? "1, " HOLE : format("%d", ORDER_LANES), text_indent(next_block), text_indent(turn));

    list *fillings = list_new();
    list_add(fillings, user_text(c, start->begin, start->end));
    list_add(fillings, counter);
    list_add(fillings, user_text(c, l->limit->begin, l->limit->end));
    list_add(fillings, l->step ? user_text(c, l->step->begin, l->step->end) : "1");
    list_add(fillings, user_text(c, step->begin, step->end));
    list_add(fillings, code_copy(c, l->body, level + 1));
    const char *whole = code->str;
    if (level == 0) {
        GString *loads = text_new(), *stores = text_new();
        EACH (ordered, r, o->reductions) {
            text_add(loads, "%s weft_total%u[%ld];\n%s", r->type, r->arg, r->capacity,
                     order_each(r, format("weft_total%1$u[weft_i] = weft_into%1$u[weft_i];", r->arg)));
            g_string_append(stores,
                            order_each(r, format("weft_into%1$u[weft_i] = weft_total%1$u[weft_i];", r->arg)));
        }
        whole =
            format("%s%s%slong weft_used = 0;\n%s%s%s", order_lanes_declare(o, ""), loads->str,
                   order_lanes_clear(o, &alone, format("%d", ORDER_LANES)), whole, block_end(o), stores->str);
    }
    return holes_fill(c, l->statement, format("{\n%s}", text_indent(whole)), fillings);
}

/* `code` ends with the loop of that level, if there is one. */
static const char *code_copy(const copier *c, const node *code, size_t level)
{
    const loop *l = list_at(c->order->loops, level);
    size_t end = node_statement_end(code);
    if (!l) return user_text(c, code->begin, end);
    size_t begin = MAX(code->begin, loop_begin(c, l));
    return format("%s%s%s", user_text(c, code->begin, begin), loop_copy(c, level),
                  user_text(c, node_statement_end(l->statement), end));
}

const char *ordered_copy_write(host *h, const task *t, const version *v, const order *o)
{
    const char *name = format("weft_ordered_%s", v->function ? v->function : t->name), *locals = "";
    const char *own = task_is_function(t) ? function_parameters_at(h, cursor_offset(v->definition->cursor))
                                          : statement_parameters(t, false, &locals);
    list *parameters = list_new();
    if (*own) list_add(parameters, own);
    EACH (ordered, r, o->reductions) {
        reducer_helper_define(h, r->reducer, r->section->scalar);
        list_add(parameters, format("%1$s *weft_into%2$u, %1$s *weft_own%2$u", r->type, r->arg));
        if (r->varies) list_add(parameters, format("long %s", r->length));
    }
    for (unsigned d = 0; d < o->loops->len; d++)
        list_add(parameters, format("unsigned long weft_blocks%u", d));
    const copier c = {h->source, o};
    const char *code = format("static __inline__ %svoid %s(%s)\n{\n%s" HOLE "\n}",
                              h->optimises ? "__attribute__((always_inline)) " : "", name,
                              list_join(parameters, ", "), locals);
    list *body = list_new();
    list_add(body, code_copy(&c, v->body, 0));
    g_string_append(h->tail, holes_fill(&c, v->body, code, body));
    return name;
}
