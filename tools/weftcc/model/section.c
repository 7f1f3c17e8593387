#include "model/section.h"

#include "model/spelling.h"

enum { MOST_DIMENSIONS = 3 };

static quantity *quantity_constant(long value)
{
    return NEW((quantity){.text = format("%ld", value), .is_constant = true, .value = value});
}

static quantity *quantity_of(const node *n, const struct task *within)
{
    long value;
    if (!type_is_integer(n->type))
        node_error(n, "'%s' in a section is not an integer; a section is [start:length], in elements",
                   node_text(node_strip(n)));
    if (node_integer(n, &value)) return quantity_constant(value);
    return NEW((quantity){.text = spelling_operand(n, within), .node = n});
}

/* How many `part` there are in `whole`. */
static quantity *quantity_ratio(const char *whole, CXType whole_type, const char *part, CXType part_type)
{
    if (type_size(whole_type) >= 0 && type_size(part_type) > 0)
        return quantity_constant(type_size(whole_type) / type_size(part_type));
    if (same(whole, part)) return quantity_constant(1);
    return NEW((quantity){.text = format("(sizeof %s / sizeof %s)", whole, part)});
}

bool quantity_is(const quantity *q, long value)
{
    return q->is_constant && q->value == value;
}

dimension *section_dimension(const section *s, size_t index)
{
    return list_at(s->dimensions, index);
}

bool section_is_private(const section *s)
{
    return s->mode == MODE_REDUCE || s->mode == MODE_SCRATCH;
}

unsigned section_pitches(const section *s)
{
    return s->end > s->first ? s->end - s->first - 1 : 0;
}

bool section_is_pitched_at(const section *s, size_t index)
{
    return index >= s->first && index + 1 < s->end;
}

/* Moves the subscripts at the end of the base, as far back as they stay in one array, among the brackets. */
static const node *root_find(const node *base, list *brackets)
{
    const node *root = node_strip(base);
    for (node *index, *outer;
         (!brackets->len || node_is_array(root)) && (outer = node_indexed(root, &index));) {
        expression *start = index ? NEW((expression){.node = index}) : NULL;
        g_ptr_array_insert(brackets, 0, NEW((bracket){.start = start, .is_index = true}));
        root = node_strip(outer);
    }
    return root;
}

/* `extent` is NULL behind a pointer. Returns whether the dimension is whole. */
static bool dimension_bound(dimension *d, const bracket *b, quantity *extent, const section *s,
                            const struct task *within)
{
    d->is_index = b && b->is_index;
    d->start = b && b->start ? quantity_of(b->start->node, within) : quantity_constant(0);
    bool from_zero = quantity_is(d->start, 0);
    if (d->is_index || (b && b->length)) {
        d->length = d->is_index ? quantity_constant(1) : quantity_of(b->length->node, within);
    } else if (extent) {
        d->length =
            from_zero ? extent : NEW((quantity){.text = format("(%s - %s)", extent->text, d->start->text)});
        return from_zero;
    } else {
        node_error(s->base, "'%s' needs a length, since its size is not known; write [start:length]",
                   s->operand->text);
        d->length = quantity_constant(0);
    }
    if (d->length->is_constant && d->length->value < 0)
        node_error(s->base, "'%s' has a negative length; a section is [start:length]", s->operand->text);
    if (!extent || !extent->is_constant || !d->start->is_constant || !d->length->is_constant) return false;
    if (s->dimensions->len && d->start->value > extent->value - d->length->value)
        node_error(s->base, "'%s' goes past the end of a row of %ld; a section is [start:length]",
                   s->operand->text, extent->value);
    return from_zero && !d->is_index && d->length->value == extent->value;
}

static void dimensions_resolve(section *s, const list *brackets, unsigned rank, const struct task *within)
{
    const char *level = spelling_operand(s->root, within), *scalar = level;
    for (unsigned i = 0; i < rank; i++) scalar = format("%s[0]", scalar);
    s->address = rank ? level : format("&%s", level);
    CXType type = s->root->type;
    for (unsigned i = 0; i < rank; i++) {
        const char *inner = format("%s[0]", level);
        CXType inner_type = type_target(type);
        bool is_sized = i > 0 || (node_is_array(s->root) && type_kind(type) != CXType_IncompleteArray);
        const bracket *b = list_at(brackets, i);
        dimension *d = NEW((dimension){.stride = quantity_ratio(inner, inner_type, scalar, s->scalar)});
        bool is_whole = dimension_bound(
            d, b, is_sized ? quantity_ratio(level, type, inner, inner_type) : NULL, s, within);
        list_add(s->dimensions, d);
        if (!is_whole || i == 0) s->end = i + 1;
        if (d->is_index && s->first == i) s->first++;

        if (i + 1 < rank) s->address = format("%s[%s]", s->address, d->start->text);
        if (i + 1 == rank && !quantity_is(d->start, 0))
            s->address = format("%s + %s", s->address, d->start->text);
        level = inner, type = inner_type;
    }
}

static place *place_find(const section *s)
{
    place *p = (s->dimensions->len ? place_behind : place_of)(s->root, (aliasing){0});
    EACH (dimension, d, s->dimensions) {
        step next = {.is_range = !d->is_index, .index = d->start->node, .length = d->length->node};
        next.first = d->start->is_constant ? d->start->value : -1;
        next.count = d->length->is_constant ? d->length->value : -1;
        step *last = p && INDEX(d) == 0 ? list_last(p->steps) : NULL;
        if (last && !last->member) {
            next.follows_pointer = last->follows_pointer;
            if (last->first != 0 || s->root->kind == CXCursor_CStyleCastExpr)
                next.first = -1, next.count = -1, next.index = NULL;
            *last = next;
        } else if (INDEX(d) > 0) {
            p = place_extend(p, next);
        }
    }
    return p;
}

static bool base_is_postfix(const operand *o)
{
    const node *n = o->base->node;
    while (n->kind != CXCursor_ParenExpr && n->children) n = node_child(n, 0);
    n = node_child(n, 0);
    return !n || (!*node_operator(n) && n->kind != CXCursor_CStyleCastExpr);
}

static const char *shape_fault(const section *s, const list *brackets, unsigned rank)
{
    const char *text = s->operand->text;
    if (s->operand->brackets->len && !base_is_postfix(s->operand))
        return format("'%s' is ambiguous; put what comes before the section in parentheses", text);
    if (brackets->len > rank && rank && type_points(s->scalar))
        return format("the rows of '%s' are separate blocks; a tile needs a pointer to an array, such as "
                      "double (*a)[n]",
                      text);
    if (brackets->len > rank)
        return format("'%s' has more dimensions than its type '%s'; cast the pointer, as in ((double "
                      "(*)[ld])p)[i:h][j:w]",
                      text, type_name(s->root->type));
    if (type_kind(s->scalar) == CXType_Void)
        return format("'%s' counts elements of void; give the pointer a type, as in ((char *)p)[0:n]", text);
    if (type_size(s->scalar) < 0)
        return format("the size of the elements of '%s' is not known; complete their type, or use 'shared'",
                      text);
    CXType written = rank ? type_target(s->root->type) : s->scalar;
    if (s->mode != MODE_IN && (type_is_const(written) || type_is_const(s->scalar)))
        return format("'%s' is const, so it cannot be in '%s'; use 'in', or drop the const", text,
                      mode_names[s->mode]);
    return NULL;
}

static const char *box_fault(const section *s)
{
    const char *text = s->operand->text;
    if (!s->place)
        return format(
            "'%s' is not a variable, or memory that one leads to; put its address in a variable first", text);
    if (section_pitches(s) >= MOST_DIMENSIONS)
        return format("'%s' has more than three dimensions; name whole inner ones, or several sections",
                      text);
    if (s->mode == MODE_SCRATCH && (!s->root->variable || section_pitches(s)))
        return format("'%s' cannot be scratch; name a variable, or a range of one without gaps", text);
    if (s->mode == MODE_REDUCE && section_pitches(s))
        return format("'%s' has gaps, so it cannot be reduced; reduce whole rows, or use 'inout'", text);
    return NULL;
}

static section *section_resolve(const operand *o, const struct task *within)
{
    list *brackets = list_copy(o->brackets);
    section *s = NEW((section){.operand = o, .mode = o->mode, .dimensions = list_new()});
    s->base = node_strip(o->base->node);
    s->root = root_find(s->base, brackets);
    bool has_elements = node_is_array(s->root) || (brackets->len && type_points(s->root->type));
    unsigned rank = has_elements ? 1 + type_rank(type_target(s->root->type)) : 0;
    s->scalar = rank ? type_element(type_target(s->root->type)) : s->root->type;

    const char *fault = shape_fault(s, brackets, rank);
    if (!rank && type_is_array(s->scalar))
        fault = format("'%s' is a pointer, whatever it looks like; give it a section, as in %s[0:n]", o->text,
                       o->text);
    if (!fault) {
        dimensions_resolve(s, brackets, rank, within);
        s->place = place_find(s);
        fault = box_fault(s);
    }
    if (fault) node_error(s->base, "%s", fault);
    return fault ? NULL : s;
}

list *sections_resolve(const directive *d, const struct task *within)
{
    list *sections = list_new();
    EACH (operand, o, d->operands) {
        section *s = section_resolve(o, within);
        if (s) list_add(sections, s);
    }
    return sections;
}

static const char *quantity_key(const quantity *q)
{
    return q->node ? node_key(q->node) : q->is_constant ? q->text : "rest";
}

const char *sections_key(const list *sections)
{
    GString *key = text_new();
    EACH (section, s, sections) {
        text_add(key, " %d%d%s %s", s->mode, s->operand->overwrites,
                 s->operand->reduction ? s->operand->reduction : "", node_key(s->root));
        EACH (dimension, d, s->dimensions)
            text_add(key, "[%s:%s]", quantity_key(d->start), quantity_key(d->length));
    }
    return key->str;
}

long section_constant_size(const section *s)
{
    const dimension *last = s->end ? section_dimension(s, s->end - 1) : NULL;
    if (!last) return 1;
    if (!last->length->is_constant || !last->stride->is_constant || last->length->value > INT_MAX) return -1;
    return last->length->value * last->stride->value;
}
