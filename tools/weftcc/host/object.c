/* A task's weft_kernel: the function that unpacks `arg` for the CPU, and the device versions. */
#include "host/host.h"
#include "model/spelling.h"

static void tail_add(host *h, const directive *d, const char *code)
{
    g_string_append(h->tail, source_generated(h->source, d->begin, code));
}

/* Files that disagree about the items get separate kernels, and so stay right. */
static const char *shared_name(const task *t)
{
    if (!task_is_function(t) || clang_getCursorLinkage(t->cursor) != CXLinkage_External) return NULL;
    GString *layout = text_new();
    EACH (slot, s, t->slots) {
        text_add(layout, "%u%c", s->arg, s->section ? 's' : s->parameter ? 'p' : s->input ? 'i' : 'q');
        if (s->section) text_add(layout, "%d%s", s->section->mode, s->section->address);
    }
    return format("weft_kernel_%s_%08x", t->name, g_str_hash(layout->str));
}

/* The file with a function's definition has its whole kernel. If another compiler built that file, or a
 * library hides the kernel, a local one calls the function from a worker. */
const char *kernel_object_address(const task *t)
{
    const char *shared = shared_name(t);
    if (!shared) return format("&weft_kernel_%s", t->name);
    return task_own_version(t)->body ? format("&%s", shared)
                                     : format("&%1$s ? &%1$s : &weft_kernel_%2$s", shared, t->name);
}

static const char *value_unpack(const task *t, const slot *s)
{
    const char *name = s->parameter ? s->parameter->name : format("weft_value%u", s->arg);
    if (s->quantity) return format("long %s = *(long *)weft_args[%u];\n", name, s->arg);
    if (s->parameter && s->parameter->passing == PASS_ARRAY_COPY)
        return format("void *%s = weft_args[%u];\n", name, s->arg);
    const variable *v = s->parameter ? s->parameter->variable : &(variable){.type = s->input->type};
    if (type_points(v->type) || (s->parameter && s->parameter->passing == PASS_ADDRESS))
        return format("void *%s = *(void **)weft_args[%u];\n", name, s->arg);
    const char *declared = spelling_declare_variable(v, name, NULL);
    if (declared)
        return format("%s = *(%s)weft_args[%u];\n", declared, spelling_declare_variable(v, "*", NULL),
                      s->arg);
    node_error(t->directive->node, "a task cannot take '%s', whose type has no name at file scope", name);
    return "";
}

static const char *values_unpack(const task *t)
{
    GString *text = text_new();
    EACH (slot, s, t->slots) {
        if (!s->section) g_string_append(text, value_unpack(t, s));
    }
    return text->str;
}

static const char *quantity_unpacked(const task *t, const quantity *q)
{
    if (q->slot) return format("weft_value%u", q->slot->arg);
    return q->is_constant ? q->text : format("(long)%s", spelling_operand(q->node, t));
}

/* A task gets the address of its section, and the user's code counts from that of the whole. */
static const char *anchor_offset(const task *t, const parameter *p)
{
    const section *s = p->anchor;
    GString *back = text_new();
    if (p->offset) text_add(back, " - %s", quantity_unpacked(t, p->offset));
    EACH (dimension, d, s->dimensions) {
        if (p->offset || p->is_expression || quantity_is(d->start, 0)) continue;
        text_add(back, " - %s * %ld", quantity_unpacked(t, d->start), type_size(s->scalar));
        if (section_is_pitched_at(s, INDEX(d)))
            text_add(back, " * *(long *)weft_args[%zu]", s->slot->arg + s->end - 1 - INDEX(d));
        else if (!quantity_is(d->stride, 1))
            text_add(back, " * %s", quantity_unpacked(t, d->stride));
    }
    return back->str;
}

static const char *anchor_unpack(const task *t, const parameter *p)
{
    const char *back = anchor_offset(t, p);
    return format(*back ? "(void *)((char *)weft_args[%u]%s)" : "weft_args[%u]%s", p->anchor->slot->arg,
                  back);
}

/* Whether the parameter can point to a local accumulator, which the compiler then keeps in a register. */
static bool accumulator_is_local(const task *t, const ordered *r)
{
    EACH (parameter, p, t->parameters) {
        if (p->anchor == r->section) return !r->varies && !*anchor_offset(t, p);
    }
    return false;
}

/* Adds the arguments that ordered_copy_write lists, and returns the declarations that they need. */
static const char *order_arguments_add(const task *t, const order *o, list *arguments)
{
    GString *text = text_new();
    EACH (ordered, r, o->reductions) {
        if (accumulator_is_local(t, r))
            text_add(text, "%s weft_own%u[%ld] = {0};\n", r->type, r->arg, r->capacity);
        else
            text_add(text, "%1$s *weft_own%2$u = weft_args[%2$u];\n", r->type, r->arg);
        list_add(arguments, format("weft_args[%1$u], weft_own%1$u", r->arg));
        if (!r->varies) continue;
        const dimension *last = section_dimension(r->section, r->section->end - 1);
        g_string_append(text, order_length_declare(r, quantity_unpacked(t, last->length),
                                                   quantity_unpacked(t, last->stride)));
        list_add(arguments, r->length);
    }
    for (unsigned d = 0; d < o->loops->len; d++) list_add(arguments, format("weft_blocks%u", d));
    return g_string_append(text, o->blocks)->str;
}

static const char *runner_write(host *h, const task *t, const version *v, const char *body)
{
    const kernel *k = g_hash_table_lookup(h->kernels, v);
    const order *o = k && k->order.reductions->len && (v->directive->devices & DEVICE_CPU) ? &k->order : NULL;
    /* The mention keeps the compiler from calling the original unused. */
    const char *callee = o ? format("(void)%s;\n", body) : "";
    if (o) body = ordered_copy_write(h, t, v, o);
    list *arguments = list_new();
    EACH (parameter, p, t->parameters) {
        EACH (quantity, extent, p->extents) list_add(arguments, quantity_unpacked(t, extent));
        const ordered *r = o ? order_of(o, p->anchor) : NULL;
        if (r && accumulator_is_local(t, r))
            list_add(arguments, format("(void *)weft_own%u", r->arg));
        else if (p->passing != PASS_PRIVATE)
            list_add(arguments, p->anchor ? anchor_unpack(t, p) : p->name);
    }
    const char *for_order = o ? order_arguments_add(t, o, arguments) : "";
    /* A parameter may have the function's name. */
    const char *name = format("weft_run_%s", v->function ? v->function : t->name);
    EACH (parameter, p, t->parameters) {
        if (same(p->name, body))
            callee = format("__typeof__(%s) *const weft_body = %s;\n", body, body), body = "weft_body";
    }
    tail_add(h, v->directive,
             format("__attribute__((unused)) static void %s(void *const *weft_args)\n{\n%s    %s(%s);\n}",
                    name, text_indent(format("%s%s%s", callee, values_unpack(t), for_order)), body,
                    list_join(arguments, ", ")));
    return name;
}

const char *literal_lines(const char *text)
{
    GString *lines = text_new();
    for (const char *end; *text; text = end) {
        end = strchrnul(text, '\n');
        end += *end == '\n';
        text_add(lines, "\n    %s", quote(format("%.*s", (int)(end - text), text)));
    }
    return lines->str;
}

const char *opencl_path(const source *s, const directive *d)
{
    const char *folder = pool_keep(g_path_get_dirname(source_line_at(s, d->begin)->file), g_free);
    return g_path_is_absolute(d->file) ? d->file : format("%s/%s", folder, d->file);
}

bool opencl_includes(const char *content)
{
    return g_regex_match_simple("^\\s*#\\s*include", content, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* The source goes into the program, unless it includes other files, which the runtime finds from its path. */
static const char *file_field(host *h, const directive *d)
{
    const char *path = opencl_path(h->source, d);
    char *content;
    GError *error = NULL;
    if (!g_file_get_contents(path, &content, NULL, &error)) {
        node_error(d->node, "cannot read the OpenCL file, which is sought beside this one: %s",
                   error->message);
        g_error_free(error);
        return "";
    }
    pool_keep(content, g_free);
    list_add(h->files, path);
    if (opencl_includes(content))
        return format(".file = %s", quote(pool_keep(g_canonicalize_filename(path, NULL), g_free)));
    if (g_str_has_prefix(content, "\xEF\xBB\xBF")) content += strlen("\xEF\xBB\xBF");
    return format(".opencl =%s", literal_lines(format("#line 1 %s\n%s", quote(d->file), content)));
}

static void extents_write(GString *out, const task *t, const char *array, const list *extents)
{
    EACH (expression, e, extents) {
        WALK (n, e->node) {
            const parameter *p = task_parameter_at(t, n);
            if (n->variable && !type_is_const(n->variable->type) &&
                (!p || p->passing != PASS_VALUE || type_points(n->type)))
                node_error(
                    n,
                    "a grid or work-group is computed when the task starts, so it can use only constants "
                    "and the task's values, not '%s'",
                    node_text(n));
        }
        text_add(out, "%s[%zu] = %s;\n", array, INDEX(e), spelling_of(e->node, t));
    }
}

const char *records_assert(const list *records)
{
    GString *text = text_new();
    EACH (CXType, record, records) {
        const char *type = spelling_declare(*record, "", NULL);
        if (type)
            text_add(text,
                     "_Static_assert(sizeof(%s) == %ld, \"weftcc and the compiler disagree on a struct's "
                     "layout\");\n",
                     type, type_size(*record));
    }
    return text->str;
}

/* The initializer of a weft_version. */
static const char *version_write(host *h, const task *t, const version *v)
{
    const directive *d = v->directive;
    const kernel *k = g_hash_table_lookup(h->kernels, v);
    const char *name = v->function ? v->function : t->name;
    GString *geometry = text_new();
    if (k) g_string_append(geometry, k->geometry);
    extents_write(geometry, t, "weft_grid", d->grid);
    if (!k || (k->is_exact && *k->geometry)) extents_write(geometry, t, "weft_group", d->workgroup);
    tail_add(h, d,
             format("static void weft_geometry_%s(void *const *weft_args, unsigned long weft_grid[3], "
                    "unsigned long weft_group[3])\n{\n%s}",
                    name, text_indent(format("%s%s", values_unpack(t), geometry->str))));
    if (k) tail_add(h, d, records_assert(k->unit->records));
    return format("{.name = %s, .geometry = weft_geometry_%s, %s}",
                  quote(k          ? k->entry
                        : d->entry ? d->entry
                                   : name),
                  name,
                  k ? format(".options = \"-w\", .opencl =%s", literal_lines(k->source)) : file_field(h, d));
}

static bool version_has_source(const host *h, const version *v)
{
    return v->directive->file || g_hash_table_contains(h->kernels, v);
}

void kernel_object_write(host *h, const task *t, const char *body)
{
    const version *v = task_own_version(t);
    const directive *d = t->directive;
    const char *shared = shared_name(t);
    bool runs_on_cpu = (d->devices & DEVICE_CPU) || (!v->body && !d->file);
    const char *runner = v->body || runs_on_cpu ? runner_write(h, t, v, body) : NULL;
    GString *fields = text_new();
    text_add(fields, ".name = %s", d->name ? d->name : quote(t->name));
    if (runs_on_cpu) text_add(fields, ", .cpu = %s", runner);
    if (version_has_source(h, v)) {
        tail_add(h, d,
                 format("static const weft_version weft_version_%s = %s;", t->name, version_write(h, t, v)));
        text_add(fields, ", .versions = &weft_version_%s, .version_count = 1", t->name);
    }
    if (shared && !v->body) tail_add(h, d, format("extern weft_kernel %s __attribute__((weak));", shared));
    tail_add(h, d,
             shared && v->body ? format("weft_kernel %s = {%s};", shared, fields->str)
                               : format("static weft_kernel weft_kernel_%s = {%s};", t->name, fields->str));
}

void implementations_write(host *h, const task *t)
{
    EACH (version, v, t->versions) {
        if (v->directive == t->directive) continue;
        GString *steps = text_new();
        const char *runner =
            v->body || (v->directive->devices & DEVICE_CPU) ? runner_write(h, t, v, v->function) : NULL;
        if (v->directive->devices & DEVICE_CPU)
            text_add(steps, "if (!kernel->cpu) kernel->cpu = %s;\n", runner);
        if (version_has_source(h, v))
            text_add(steps, "weft_version_add_(kernel, (weft_version)%s);\n", version_write(h, t, v));
        if (steps->len)
            tail_add(h, v->directive,
                     format("__attribute__((constructor(101))) static void weft_add_%s(void)\n{\n"
                            "    weft_kernel *kernel = %s;\n%s}",
                            v->function, kernel_object_address(t), text_indent(steps->str)));
    }
}
