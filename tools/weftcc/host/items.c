/* The list of items at a submission or a wait. */
#include "host/host.h"
#include "model/reducer.h"
#include "model/spelling.h"

static const char *type_tag(CXType type)
{
    if (type_is_floating(type)) return "WEFT_TYPE_FLOAT";
    if (!type_is_integer(type)) return "WEFT_TYPE_OTHER";
    return type_is_signed(type) ? "WEFT_TYPE_SIGNED" : "WEFT_TYPE_UNSIGNED";
}

const char *site_of(const host *h, size_t offset)
{
    const source_line *line = source_line_at(h->source, offset);
    return format("%s, %u", quote(line->file), line->number);
}

void reducer_helper_define(host *h, const reducer *r, CXType type)
{
    const char *helper = reducer_helper(r, type);
    if (helper && g_hash_table_add(h->defined, (char *)helper))
        g_string_append(h->head, source_generated(h->source, 0, format("static __inline__ %s", helper)));
}

static const char *reducer_define(host *h, const section *s, const reducer *r)
{
    CXType canonical = clang_getCanonicalType(s->scalar);
    const char *type = spelling_declare(canonical, "", NULL);
    const char *name = g_strdelimit(format("weft_%s_%s", r->name, type), " ", '_');
    if (!g_hash_table_add(h->defined, (char *)name)) return name;
    reducer_helper_define(h, r, canonical);
    text_add(
        h->head, "%s",
        source_generated(
            h->source, s->base->begin,
            format("static void %1$s_combine(void *into, const void *from, unsigned long count)\n{\n"
                   "    while (count--) {\n"
                   "        %2$s a = ((%2$s *)into)[count], b = ((const %2$s *)from)[count];\n"
                   "        ((%2$s *)into)[count] = %3$s;\n"
                   "    }\n}\n"
                   "static const %2$s %1$s_identity = %4$s;\n"
                   "static const weft_reducer %1$s = {\"%5$s\", sizeof(%2$s), &%1$s_identity, %1$s_combine};",
                   name, type, reducer_combine(r, canonical, "a", "b"), reducer_identity(r, canonical, type),
                   r->name)));
    return name;
}

static const char *reducer_name(host *h, const section *s)
{
    const reducer *r = reducer_find(s->operand->reduction);
    if (!r) return s->operand->reduction;
    bool is_real = type_is_integer(s->scalar) || type_is_floating(s->scalar);
    bool fits = r->needs_integers ? type_is_integer(s->scalar)
                                  : is_real || (r->identity && type_kind(s->scalar) == CXType_Complex);
    if (!fits || clang_getCanonicalType(s->scalar).kind == CXType_Enum) {
        node_error(s->base,
                   "'%s' cannot reduce '%s', of type '%s'; use another operator, or name a weft_reducer",
                   r->spelling, s->operand->text, type_name(s->scalar));
        return "";
    }
    long bits = type_size(s->scalar) * CHAR_BIT;
    if (r->needs_integers || !is_real || (bits != 32 && bits != 64)) return reducer_define(h, s, r);
    return format("weft_%s_%c%ld", r->name,
                  type_is_floating(s->scalar) ? 'f'
                  : type_is_signed(s->scalar) ? 'i'
                                              : 'u',
                  bits);
}

/* `out` keeps what the task leaves unwritten, which weft_out does not promise. Tiles cannot commute. */
static const char *section_mode(const section *s, bool is_wait)
{
    if (s->mode == MODE_IN) return "WEFT_IN";
    if (is_wait) return "WEFT_INOUT";
    if (s->mode == MODE_REDUCE) return "WEFT_REDUCE";
    if (s->mode == MODE_COMMUTE && !section_pitches(s)) return "WEFT_COMMUTE";
    return s->is_overwritten || s->operand->overwrites ? "WEFT_OUT" : "WEFT_INOUT";
}

static const char *section_item(host *h, const section *s, bool is_wait)
{
    static const char *const makers[] = {"weft_run_", "weft_tile_", "weft_brick_"};
    unsigned pitches = section_pitches(s);
    const dimension *last = s->end ? section_dimension(s, s->end - 1) : NULL;
    GString *item = text_new();
    if (s->mode == MODE_SCRATCH)
        return format("weft_item_(WEFT_ITEM_SCRATCH, 0, 0, sizeof *(%s) * (%s) * (%s))", s->address,
                      last ? last->length->text : "1", last ? last->stride->text : "1");
    text_add(item, "%s(%s, %s, sizeof *(%s), (void *)(%s), %s", makers[pitches], section_mode(s, is_wait),
             type_tag(s->scalar), s->address, s->address, last ? last->length->text : "1");
    if (last && !quantity_is(last->stride, 1)) text_add(item, " * (long)%s", last->stride->text);
    for (unsigned i = 0; i < pitches; i++)
        text_add(item, ", %s", section_dimension(s, s->end - 2 - i)->length->text);
    for (unsigned i = 0; i < pitches; i++)
        text_add(item, ", %s", section_dimension(s, s->end - 2 - i)->stride->text);
    if (s->mode != MODE_REDUCE || is_wait) return format("%s)", item->str);
    return format("weft_reduce_(%s), &%s)", item->str, reducer_name(h, s));
}

static const char *temporary_item(const char *type, const char *value, const char *tag)
{
    return format("weft_value_((%1$s[1]){%2$s}, sizeof(%1$s), __alignof__(%1$s), %3$s)", type, value, tag);
}

static const char *slot_item(host *h, const task *t, const slot *s, const task *within)
{
    if (s->section) return section_item(h, s->section, false);
    if (s->quantity) return temporary_item("long", s->quantity->text, "WEFT_TYPE_SIGNED");
    if (s->input)
        return temporary_item(spelling_declare(s->input->type, "", NULL), spelling_of(s->input, within),
                              type_tag(s->input->type));
    const parameter *p = s->parameter;
    const char *name = task_is_function(t) ? p->name : spelling_of(p->reference, within);
    if (p->passing == PASS_ADDRESS)
        return temporary_item("const volatile void *", format("&%s", name), "WEFT_TYPE_OTHER");
    if (clang_Cursor_getStorageClass(p->variable->cursor) == CX_SC_Register)
        return temporary_item(format("__typeof__(%s)", name), name, type_tag(p->variable->type));
    return format("weft_value_((const void *)&%1$s, sizeof %1$s, __alignof__(%1$s), %2$s)", name,
                  type_tag(p->variable->type));
}

static const char *items_declare(const list *items)
{
    return format("const weft_item weft_items[] = {\n%s,\n};\n", text_indent(list_join(items, ",\n")));
}

const char *waiting_write(host *h, const list *sections, const char *site)
{
    list *items = list_new();
    EACH (section, s, sections) {
        if (s->mode != MODE_SCRATCH) list_add(items, section_item(h, s, true));
    }
    if (!items->len) return "";
    return format("%sweft_require_(weft_wait_on_items(weft_items, %u), %s);\n", items_declare(items),
                  items->len, site);
}

const char *submission_write(host *h, const task *t, const char *site, const char *call)
{
    const task *within = task_is_function(t) ? t : t->outer;
    const directive *d = t->directive;
    list *items = list_new();
    EACH (slot, s, t->slots) list_add(items, slot_item(h, t, s, within));
    EACH (input, i, t->inputs) {
        bool is_bit_field = i->node->kind == CXCursor_MemberRefExpr &&
                            clang_Cursor_isBitField(clang_getCursorReferenced(i->node->cursor));
        if (i->needs_order && i->place->steps->len && !is_bit_field)
            list_add(items,
                     format("weft_after(weft_run_(WEFT_IN, WEFT_TYPE_OTHER, sizeof %1$s, (void *)&%1$s, 1))",
                            spelling_operand(i->node, within)));
    }
    if (task_has_device(t)) list_add(items, "weft_some_grid_()");
    if (d->priority)
        list_add(items,
                 format("weft_number_(WEFT_ITEM_PRIORITY, %s)", spelling_operand(d->priority->node, within)));
    if (d->on_device)
        list_add(items, format("weft_number_(WEFT_ITEM_ON_DEVICE, %s)",
                               spelling_operand(d->on_device->node, within)));
    list_add(items, format("weft_site_(%s)", site));

    const char *submit = format("%sweft_submit(%s, weft_items, %u);\n", items_declare(items),
                                kernel_object_address(t), items->len);
    if (!d->condition) return submit;
    return format("if (%s) {\n%s} else {\n%s    %s;\n}\n", spelling_of(d->condition->node, within),
                  text_indent(submit), text_indent(waiting_write(h, t->sections, site)), call);
}
