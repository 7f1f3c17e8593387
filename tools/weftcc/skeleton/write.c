#include "skeleton/write.h"

#include "skeleton/code.h"

static const char frame_on_device[] =
    "typedef struct {\n    ulong size[3], origin[3], offset[3], whole[3], share[3];\n} weft_frame_;\n";

/* A kernel's parameters, how the host unpacks them, and what its body starts with. */
typedef struct signature {
    list *parameters, *arguments;
    GString *entry;
} signature;

static void value_add(signature *s, const char *type, const char *name)
{
    list_add(s->parameters, format("const %s %s", type, name));
    list_add(s->arguments, format("*(%s *)weft_args[%u]", type, s->arguments->len));
}

static void pointer_add(signature *s, const coder *c, CXType type, const char *name)
{
    list_add(s->parameters, format("%s%s *%s", c->unit ? "global " : "", code_type(c, type), name));
    list_add(s->arguments, format("weft_args[%u]", s->arguments->len));
}

/* OpenCL forbids a bool among a kernel's arguments. */
static void bytes_add(signature *s, const coder *c, const pass_operand *o)
{
    const char *name = format("weft_bytes%ld", type_size(o->type));
    gen_unit_define(c->unit, name,
                    format("typedef struct {\n    uchar at[%ld];\n} %s;\n", type_size(o->type), name));
    value_add(s, name, format("weft_b%zu", o->index));
    text_add(s->entry,
             "const union { %1$s bytes; %2$s value; } weft_u%3$zu = {weft_b%3$zu};\n"
             "const %2$s weft_a%3$zu = weft_u%3$zu.value;\n",
             name, code_type(c, o->type), o->index);
}

static void operand_declare(signature *s, const coder *c, const pass_operand *o)
{
    const char *name = format("weft_a%zu", o->index);
    if (o->form >= WEFT_ELEMENT_) {
        pointer_add(s, c, o->type, name);
        value_add(s, "unsigned long", format("weft_ld%zu", o->index));
        value_add(s, "unsigned long", format("weft_plane%zu", o->index));
    } else if (o->form >= WEFT_ALL_) {
        pointer_add(s, c, o->type, format("%s %s", c->unit ? "restrict" : "__restrict", name));
    } else if (o->form == WEFT_RESULT_) {
        pointer_add(s, c, o->type, format("weft_p%zu", o->index));
        text_add(s->entry, "const %s %s = *weft_p%zu;\n", code_type(c, o->type), name, o->index);
    } else if (o->form == WEFT_VALUE_ && c->unit && !gen_type_is_passable(o->type)) {
        bytes_add(s, c, o);
    } else if (o->form == WEFT_VALUE_) {
        value_add(s, code_type(c, o->type), name);
    }
}

/* The parameters and the body. `*arguments` is what the host passes for them. */
static const char *function_write(coder *c, bool carries, const char **arguments)
{
    signature s = {list_new(), list_new(), text_new()};
    value_add(&s, "weft_frame_", "weft_frame");
    EACH (pass_operand, o, c->pass->operands) {
        if (!carries || o->index == 0) operand_declare(&s, c, o);
    }
    if (c->pass->shape != WEFT_EACH_) pointer_add(&s, c, c->pass->type, "weft_partials");
    *arguments = list_join(s.arguments, ", ");
    return format("(\n%s)\n{\n%s}\n", text_indent(list_join(s.parameters, ",\n")),
                  text_indent(format("%s%s", s.entry->str, code_loops(c, carries))));
}

/* The pragmas are for GCC, and in preprocessed text they must start their lines. */
static const char *pragmas_place(const host *h, const char *code)
{
    GRegex *pragma =
        pool_keep(g_regex_new(" *(#pragma GCC .*\n)", G_REGEX_RAW, 0, NULL), (GDestroyNotify)g_regex_unref);
    return pool_keep(g_regex_replace(pragma, code, -1, 0, h->from_gcc ? "\\1" : "", 0, NULL), g_free);
}

/* Learned costs go by name, so it tells the passes of a program apart. */
static const char *kernel_name(const pass *p, bool carries)
{
    const source_line *line = source_line_at(p->call->tree->source, p->call->begin);
    const char *file = strrchr(line->file, '/') ? strrchr(line->file, '/') + 1 : line->file;
    return format("%s%s %s:%u", carries ? "carry of " : "",
                  p->term->function ? cursor_name(p->term->function->cursor) : pass_name(p), file,
                  line->number);
}

/* Adds the two versions to `out`, and returns the initializer of their weft_kernel. */
static const char *kernel_write(host *h, GString *out, const pass *p, const char *id, bool carries)
{
    coder device = {p, gen_unit_new(p->call->tree), 0}, cpu = {p, NULL, 0};
    device.unit->loop_hint = code_loop_hint;
    const char *arguments, *kernel = function_write(&device, carries, &arguments);
    const char *source =
        format("%s%s\nkernel void weft_pass%s", gen_unit_text(device.unit), frame_on_device, kernel);
    rounding_match(h, device.unit);
    long lanes = code_lanes(p);
    if (lanes)
        text_add(out,
                 "static void weft_geometry_%1$s(void *const *weft_args, unsigned long weft_grid[3], "
                 "unsigned long "
                 "weft_group[3])\n{\n    weft_grid[0] = weft_grid[0] / weft_group[0] * %2$ld;\n"
                 "    weft_group[0] = %2$ld;\n}\n",
                 id, lanes);
    const char *loops = pragmas_place(h, function_write(&cpu, carries, &arguments));
    text_add(out,
             "%s__attribute__((flatten, noinline)) static void weft_loops_%s%s"
             "static void weft_run_%s(void *const *weft_args)\n{\n    weft_loops_%s(%s);\n}\n"
             "static const weft_version weft_version_%s = {.name = \"weft_pass\", .options = \"-w\", "
             ".geometry = %s, .opencl =%s};\n",
             records_assert(device.unit->records), id, loops, id, id, arguments, id,
             lanes ? format("weft_geometry_%s", id) : "0", literal_lines(source));
    return format("{.name = %1$s, .cpu = weft_run_%2$s, .versions = &weft_version_%2$s, .version_count = 1}",
                  quote(kernel_name(p, carries)), id);
}

/* Adds the fold's functions for the host, and returns the fields that name them. */
static const char *reducer_write(GString *out, const coder *c, size_t id)
{
    const char *type = code_type(c, c->pass->type);
    text_add(
        out,
        "static void weft_combine_%1$zu(void *weft_into, const void *weft_from, unsigned long weft_n)\n{\n"
        "    %2$s *weft_left = weft_into;\n    const %2$s *weft_right = weft_from;\n"
        "    for (; weft_n--; weft_left++, weft_right++) %3$s}\n",
        id, type, code_accumulate(c, "*weft_left", "*weft_right", true));
    const char *fields = format("    .op = {.name = %s, .size = sizeof(%s), .combine = weft_combine_%zu},\n",
                                quote(pass_name(c->pass)), type, id);
    const list *leaves = c->pass->combine ? code_leaves(c) : NULL;
    if (!leaves) return fields;
    list *tests = list_new();
    EACH (leaf, l, leaves)
        list_add(tests,
                 format("!(weft_twice%1$s < weft_once%1$s || weft_twice%1$s > weft_once%1$s)", l->suffix));
    text_add(
        out,
        "static int weft_is_neutral_%1$zu(const void *weft_identity)\n{\n"
        "    const %2$s weft_once = *(const %2$s *)weft_identity, weft_twice = %3$s;\n    return %4$s;\n}\n",
        id, type, code_combine(c, "weft_once", "weft_once"), list_join(tests, " && "));
    return format("%s    .is_neutral = weft_is_neutral_%zu,\n", fields, id);
}

static const char *identity_of(const pass *p)
{
    if (p->form == WEFT_SUM_ || p->form == WEFT_PRODUCT_) return p->form == WEFT_SUM_ ? "0" : "1";
    bool is_least = p->form == WEFT_MAXIMUM_;
    if (type_is_floating(p->type)) return is_least ? "-__builtin_inf()" : "__builtin_inf()";
    if (!type_is_signed(p->type)) return is_least ? "0" : "-1";
    const char *most = format("(long)(~0UL >> %ld)", 65 - CHAR_BIT * type_size(p->type));
    return is_least ? format("-%s - 1", most) : most;
}

static const char *node_render(const node *n)
{
    return format("(%s)", source_render(n->tree->source, n->begin, n->end));
}

static const char *argument_write(const coder *c, const pass_operand *o)
{
    if (o->form == WEFT_VALUE_) {
        const char *type = code_type(c, o->type),
                   *value = o->node ? node_render(o->node) : identity_of(c->pass);
        return type_kind(o->type) == CXType_Record ? format("(%s[1]){%s}", type, value)
                                                   : format("(%1$s[1]){(%1$s)(%2$s)}", type, value);
    }
    if (o->form == WEFT_TOTAL_ || o->form == WEFT_RESULT_) return node_render(o->node);
    if (!o->is_shifted) return format("%s.array", node_render(o->node));
    GString *amounts = text_new();
    for (const node *n = o->node->sibling; n; n = n->sibling) text_add(amounts, ", (long)%s", node_render(n));
    return format("&(weft_shift_){%s.array%s}", node_render(o->node), amounts->str);
}

static const char *operand_describe(const coder *c, const pass_operand *o)
{
    return format(
        "    {%1$s, %2$d, %3$d, %9$d, sizeof(%4$s), __alignof__(%4$s), %5$u, {%6$ld, %7$ld, %8$ld}},\n",
        quote(o->node ? node_text(o->node) : "the identity"), o->form, o->mode, code_type(c, o->type),
        o->dimensions, o->extents[0] / 2, o->extents[1] / 2, o->extents[2] / 2, o->is_shifted);
}

static void pass_write(host *h, const pass *p, size_t id)
{
    const coder c = {p, NULL, 0};
    const source_line *line = source_line_at(h->source, p->call->begin);
    GString *code = text_new(), *fields = text_new(), *operands = text_new();
    list *arguments = list_new();
    if (p->form == WEFT_MAXIMUM_) reducer_helper_define(h, reducer_find("min"), p->type); /* for its lanes */
    if (pass_reducer(p)) reducer_helper_define(h, pass_reducer(p), p->type);
    EACH (pass_operand, o, p->operands) {
        g_string_append(operands, operand_describe(&c, o));
        list_add(arguments, argument_write(&c, o));
    }
    text_add(fields, "    .kernel = %s,\n", kernel_write(h, code, p, format("%zu", id), false));
    if (p->shape == WEFT_RUNNING_)
        text_add(fields, "    .carry = %s,\n", kernel_write(h, code, p, format("%zu_carry", id), true));
    if (p->shape != WEFT_EACH_) g_string_append(fields, reducer_write(code, &c, id));
    text_add(code,
             "static const weft_operand_ weft_operands_%1$zu[] = {\n%2$s};\n"
             "static weft_pass_ weft_object_%1$zu = {\n"
             "    %3$s, %4$s, %5$u, .shape = %6$d, .is_heavy = %7$d, .is_local = %8$d, .dimensions = %9$ld,\n"
             "    .count = %10$u, .operands = weft_operands_%1$zu,\n%11$s};\n"
             "static struct weft_pass_ *weft_pass_%1$zu(void)\n{\n    return &weft_object_%1$zu;\n}\n",
             id, operands->str, quote(pass_name(p)), quote(line->file), line->number, p->shape, p->is_heavy,
             p->is_local, p->dimensions, p->operands->len, fields->str);
    text_add(h->head, "static struct weft_pass_ *weft_pass_%zu(void);\n", id);
    g_string_append(h->tail, source_generated(h->source, p->call->begin, code->str));
    source_edit(
        h->source, p->call->begin, p->call->end,
        format("weft_pass_run_(weft_pass_%zu(), (const void *[]){%s})", id, list_join(arguments, ", ")));
}

void passes_write(host *h, const list *passes)
{
    for (size_t i = passes->len; i--;) pass_write(h, list_at(passes, i), i);
}
