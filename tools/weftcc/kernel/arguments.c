#include "kernel/builder.h"
#include "model/layout.h"

static const node *task_site(const builder *b)
{
    return b->version->directive->node;
}

/* The first mention in the body, which is where a complaint about the type helps. */
static const node *variable_site(const builder *b, const variable *v)
{
    EACH (node, n, v->references) {
        if (node_holds(b->version->body, n->begin)) return n;
    }
    EACH (node, n, v->references) {
        if (node_holds(b->task->directive->node, n->begin)) return task_site(b);
    }
    return NULL;
}

/* For a value that the kernel does not use, or cannot take under its own type. */
static const char *bytes_type(builder *b, CXType type)
{
    static const char *const words[] = {[1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};
    long size = type_size(type), word = (long)sizeof(long);
    if (size <= 0) return gen_declare(b->unit, type, "", task_site(b));
    while (size % word) word /= 2;
    const char *name = format("weft_bytes%ld", size);
    gen_unit_define(b->unit, name,
                    format("typedef struct { %s word[%ld]; } %s;\n", words[word], size / word, name));
    return name;
}

static const char *value_parameter(builder *b, const slot *s)
{
    const variable *v = s->parameter->variable;
    const node *site = variable_site(b, v);
    const char *name = format("weft_value%u", s->arg);
    bool is_address = s->parameter->passing == PASS_ADDRESS || type_kind(v->type) == CXType_FunctionProto ||
                      type_kind(v->type) == CXType_Pointer || (type_points(v->type) && !variable_is_array(v));
    if (is_address) return format("ulong %s", name);
    if (site && gen_type_is_passable(v->type))
        return gen_declare(b->unit, v->type, gen_scope_declare(b->scope, v), site);
    if (site) {
        text_add(b->entry, "union { %s bytes; %s; } weft_copy%u = {%s};\n", bytes_type(b, v->type),
                 gen_declare(b->unit, v->type, "value", site), s->arg, name);
        gen_bind(b->scope, variable_key(v), format("weft_copy%u.value", s->arg), "private", v->type);
    }
    return format("%s %s", bytes_type(b, v->type), name);
}

/* A name that a clause spells with variables must mean the same throughout the body. */
static void spelling_check(const builder *b, const node *spelt)
{
    WALK (n, spelt) {
        const parameter *p = n->variable ? task_parameter(b->task, n->variable) : NULL;
        if (n != spelt && p && p->passing != PASS_SHARED &&
            variable_changes_in(n->variable, b->version->body))
            node_error(task_site(b), "the task changes '%s', so a device cannot tell where '%s' is", p->name,
                       node_text(spelt));
    }
}

static const char *input_parameter(builder *b, const slot *s)
{
    const char *name = format("weft_value%u", s->arg);
    spelling_check(b, s->input);
    gen_bind_object(b->scope, node_key(s->input), name, "private");
    return format("%s %s",
                  type_kind(s->input->type) == CXType_Bool ? "uchar"
                                                           : gen_type(b->unit, s->input->type, task_site(b)),
                  name);
}

const char *section_buffer(const section *s)
{
    return format("%s_buffer%u", s->place->variable->name, s->slot->arg);
}

static const char *section_pitch(const section *s, size_t dimension)
{
    return format("%s_%s%u", s->place->variable->name, dimension + 2 == s->end ? "ld" : "plane",
                  s->slot->arg);
}

/* Elements that are only ever passed over, such as pointers, need no type. */
static const char *section_scalar(builder *b, const section *s)
{
    return type_kind(s->scalar) == CXType_Pointer ? "ulong" : gen_type(b->unit, s->scalar, s->base);
}

static const char *section_parameter(builder *b, const section *s)
{
    GString *text = text_new();
    text_add(text, "global %s%s *%s", s->mode == MODE_IN ? "const " : "", section_scalar(b, s),
             section_buffer(s));
    for (unsigned i = 0; i < section_pitches(s); i++)
        text_add(text, ", long %s", section_pitch(s, s->end - 2 - i));
    return text->str;
}

const char *quantity_print(builder *b, const quantity *q)
{
    if (q->is_constant) return format(q->value ? "%ldL" : "0", q->value);
    if (q->slot) return format("weft_value%u", q->slot->arg);
    const char *name = format("weft_bound%u", b->bounds++);
    text_add(b->entry, "const long %s = %s;\n", name, gen_print(b->scope, node_strip(q->node)));
    return name;
}

/* The pointer that the user's subscripts count from, which may lie before the buffer. */
static gen_choice *view_make(builder *b, const section *s, bool needs_bounds)
{
    const char *private = s->mode == MODE_REDUCE ? reduction_begin(b, s, section_buffer(s)) : NULL;
    gen_pointer *p = NEW(
        (gen_pointer){.space = private ? "private" : "global", .scalar = s->scalar, .strides = list_new()});
    gen_choice *view = NEW((gen_choice){p, list_new(), list_new()});
    GString *offset = text_new();
    EACH (dimension, d, s->dimensions) {
        const char *stride = section_is_pitched_at(s, INDEX(d)) ? section_pitch(s, INDEX(d))
                             : INDEX(d) + 1 < s->end            ? "0"
                                                                : quantity_print(b, d->stride);
        if (d != list_last(s->dimensions)) list_add(p->strides, stride);
        if (INDEX(d) >= s->end) continue;
        const char *start = quantity_print(b, d->start);
        if (!same(start, "0") && !same(stride, "0"))
            text_add(offset, same(stride, "1L") ? " - %s" : " - %s * %s", start, stride);
        list_add(view->starts, start);
        if (needs_bounds) list_add(view->lengths, quantity_print(b, d->length));
        if (section_is_pitched_at(s, INDEX(d))) {
            p->in_tile = true;
            p->pitches = (unsigned)INDEX(d) + 1;
            p->row_length = d->stride->is_constant ? d->stride->value : 0;
        }
    }
    const char *type = format("%s %s *", p->space, section_scalar(b, s));
    p->owner = p->text = format("%s_view%u", s->place->variable->name, s->slot->arg);
    /* A compiler knows a private array's bounds, and may assume that no pointer leaves them. */
    const char *origin = private && offset->len
                             ? format("((size_t)%s + (%s) * sizeof *%s)", private, offset->str, private)
                             : format("%s%s", private ? private : section_buffer(s), offset->str);
    text_add(b->entry, "%s%s = (%s)%s;\n", type, p->text, type, origin);
    return view;
}

static void siblings_bind(builder *b, const list *siblings)
{
    const section *first = list_at(siblings, 0);
    list *choices = list_new();
    unsigned depth = 0;
    /* Those that may be written come first, so that a write never goes through an input's pointer. */
    for (int is_input = 0; is_input < 2; is_input++) {
        EACH (section, s, siblings) {
            if ((s->mode == MODE_IN) != is_input) continue;
            list_add(choices, view_make(b, s, siblings->len > 1));
            depth = MAX(depth, s->end);
        }
    }
    gen_pointer *p = NEW(*((gen_choice *)list_at(choices, 0))->pointer);
    if (siblings->len > 1) p->choices = choices, p->choice_depth = depth;
    if (first->dimensions->len && type_kind(first->scalar) != CXType_Pointer)
        gen_bind_pointer(b->scope, node_key(first->root), p);
    if (!first->dimensions->len && type_kind(first->scalar) != CXType_Pointer)
        gen_bind_object(b->scope, node_key(first->root), format("(*%s)", p->text), p->space);
}

static void sections_bind(builder *b)
{
    GHashTable *bound = table_new();
    EACH (section, s, b->task->sections) {
        const parameter *p = task_parameter_at(b->task, s->base);
        spelling_check(b, s->root);
        if (p && p->is_expression) {
            const char *private = reduction_begin(b, s, section_buffer(s));
            spelling_check(b, s->base);
            gen_bind_object(b->scope, node_key(s->base),
                            format("%s[0]", private ? private : section_buffer(s)),
                            private ? "private" : "global");
        } else if (g_hash_table_add(bound, format("%u %s", s->dimensions->len, node_key(s->root)))) {
            list *siblings = layout_siblings(b->task, s);
            if (!s->dimensions->len) {
                /* One object, named twice. */
                EACH (section, twin, siblings) s = twin->mode != MODE_IN ? twin : s;
                list_add(siblings = list_new(), s);
            }
            siblings_bind(b, siblings);
        }
    }
}

void arguments_bind(builder *b)
{
    EACH (slot, s, b->task->slots) {
        list_add(b->parameters, s->section     ? section_parameter(b, s->section)
                                : s->parameter ? value_parameter(b, s)
                                : s->input     ? input_parameter(b, s)
                                               : format("long weft_value%u", s->arg));
    }
    EACH (parameter, p, b->task->parameters) {
        if (p->passing == PASS_PRIVATE)
            text_add(b->entry, "%s;\n",
                     gen_declare(b->unit, p->variable->type, gen_scope_declare(b->scope, p->variable),
                                 p->reference));
    }
    sections_bind(b);
}
