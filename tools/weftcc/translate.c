#include "translate.h"

#include "check/check.h"
#include "host/host.h"
#include "skeleton/pass.h"
#include "skeleton/write.h"
#include "syntax/hoist.h"
#include "syntax/mask.h"

#define PRELUDE_NAME "<weftcc>"

static const unsigned char prelude[] = {
#include "prelude.inc"
    0};

static bool file_is_in_prelude(const char *file)
{
    return g_str_has_suffix(file, "/weft.h") || g_str_has_suffix(file, "/weft/items.h");
}

/* The user's own #include <weft.h> would declare everything a second time. */
static void prelude_insert(host *h)
{
    source *s = h->source;
    const source_line *lines = (const source_line *)(void *)s->lines->data;
    for (guint i = 0; i + 1 < s->lines->len; i++)
        if (!lines[i].is_marker && file_is_in_prelude(lines[i].file))
            source_edit(s, lines[i].offset, lines[i + 1].offset - 1, "");

    GString *text = g_string_append(text_new(), (const char *)prelude);
    if (!h->optimises) g_string_replace(text, "always_inline, ", "", 0);

    /* GCC wants the file's name, and then its folder, on the first two lines. */
    size_t top = lines[s->lines->len > 2 && strstr(lines[2].file, "//") ? 2 : 1].offset;
    source_edit(s, top, top, format("# 1 \"" PRELUDE_NAME "\" 3\n%s%s", text->str, h->head->str));
}

/* Exit does not wait for tasks, and the sequential program would have run them. */
static void main_finish(host *h)
{
    EACH (declaration, d, h->program->tree->declarations) {
        if (d->cursor.kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(d->cursor) ||
            !same(cursor_name(d->cursor), "main"))
            continue;
        const node *body = node_last(tree_node(h->program->tree, d));
        if (!body || body->kind != CXCursor_CompoundStmt || strstr(node_text(body), "weft_shutdown")) return;
        const char *code = format(
            "    __attribute__((cleanup(weft_wait_after_main_))) const weft_item weft_end = weft_site_(%s);",
            site_of(h, body->end - 1));
        source_edit(h->source, body->begin + 1, body->begin + 1,
                    source_generated(h->source, body->end - 1, code));
    }
}

static bool function_is_version(const program *p, const node *function)
{
    return g_hash_table_contains(p->versions, cursor_name(function->cursor));
}

static void program_check(host *h, list *functions)
{
    program *p = h->program;
    EACH (directive, d, p->directives) {
        if (!d->function) list_add(functions, node_root(d->node));
        if (d->kind == DIRECTIVE_ATOMIC) atomic_check(atomic_read(node_last(d->node)));
        if (d->kind == DIRECTIVE_FOR && !task_around(d->node) && !function_is_version(p, node_root(d->node)))
            node_error(d->node, "'#pragma weft for' belongs in the body of a task");
    }
    EACH (task, t, p->tasks) {
        EACH (version, v, t->versions) {
            unsigned errors = h->source->errors;
            check_version(p, t, v);
            if (errors != h->source->errors || !v->body || !version_is_generated(v)) continue;
            kernel k = kernel_generate(p, t, v);
            rounding_match(h, k.unit);
            g_hash_table_insert(h->kernels, v, NEW(k));
        }
    }
    check_openmp(p);
    GHashTable *checked = table_new();
    EACH (node, function, functions) {
        if (g_hash_table_add(checked, format("%zu", function->begin))) check_flow(p, function);
    }
}

static void program_write(host *h, const list *passes)
{
    const program *p = h->program;
    EACH (task, t, p->tasks) {
        if (!task_is_function(t)) statement_task_rename(h, t);
    }
    EACH (directive, d, p->directives) {
        if (d->kind == DIRECTIVE_WAIT) wait_write(h, d);
        if (d->kind == DIRECTIVE_ATOMIC) atomic_write(h, atomic_read(node_last(d->node)));
        if (d->kind == DIRECTIVE_FOR || d->kind == DIRECTIVE_ATOMIC || d->function)
            source_edit(h->source, d->begin, d->end, "");
    }
    passes_write(h, passes);
    for (size_t i = p->tasks->len; i--;) {
        const task *t = list_at(p->tasks, i);
        (task_is_function(t) ? function_task_write : statement_task_write)(h, t);
    }
    main_finish(h);
    prelude_insert(h);
}

static bool tree_has_user_complaint(const tree *t)
{
    EACH (complaint, c, t->complaints) {
        if (!source_line_at(t->source, c->offset)->in_system_header) return true;
    }
    return false;
}

/* The x87 rounds to its own format, and no option makes that a device's rounding. */
static void precision_check(const host *h, const char *preprocessed, const list *passes)
{
    if (!strstr(preprocessed, "\n#define __FLT_EVAL_METHOD__ 2\n")) return;
    const char *message =
        "this compiler keeps excess precision, so the CPU would not agree with the generated "
        "kernel; use -mfpmath=sse";
    EACH (task, t, h->program->tasks) {
        if (task_is_generated(t)) node_error(t->directive->node, "%s", message);
    }
    EACH (pass, p, passes) node_error(p->call, "%s", message);
}

translation translate(const char *preprocessed, const list *flags, preprocess_function *preprocess,
                      void *context)
{
    list *directives = list_new(), *functions = list_new();
    source *s = probes_insert(preprocessed, preprocess, context, directives);
    s->options = flags;
    host h = {
        .source = s, .tail = text_new(), .head = text_new(), .defined = table_new(), .files = list_new()};
    h.kernels = pool_keep(g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    h.optimises = strstr(preprocessed, "\n#define __OPTIMIZE__ ");
    h.fuses_regardless = compiler_fuses_regardless(preprocessed);
    h.from_gcc = !strstr(preprocessed, "\n#define __clang__ ");
    translation result = {.files = h.files, .from_gcc = h.from_gcc};

    tree *t =
        s->errors ? NULL : tree_parse(s, source_mask(s, directives, result.from_gcc), flags, result.from_gcc);
    if (!t && !s->errors) source_report(s, s->size, true, "libclang could not read this file");
    if (t) {
        result.may_be_invalid = tree_has_user_complaint(t);
        h.program = program_read(t, directives, strstr(preprocessed, "\n#define _OPENMP "));
        const list *passes = s->errors ? NULL : passes_read(t);
        if (!s->errors) calls_redirect(&h, functions);
        if (!s->errors) program_check(&h, functions);
        if (!s->errors) precision_check(&h, preprocessed, passes);
        result.has_kernels = g_hash_table_size(h.kernels) || (passes && passes->len);
        if (!s->errors) program_write(&h, passes);
        if (!s->errors && !s->fatal_warnings)
            result.text = format("%s%s\n", source_render(s, 0, s->size), h.tail->str);
    }
    const char *hoisted = t && s->errors ? types_hoist(t, directives, preprocessed) : NULL;
    if (hoisted) return translate(hoisted, flags, preprocess, context);
    result.messages = s->messages->str;
    return result;
}

const char *translation_fingerprint(const char *preprocessed, preprocess_function *preprocess, void *context)
{
    list *directives = list_new();
    const source *s = probes_insert(preprocessed, preprocess, context, directives);
    if (s->errors) return "/* weftcc: a pragma is not valid */\n";
    if (!directives->len) return "";
    GString *inputs = text_new(), *markers = text_new();
    EACH (directive, d, directives) {
        text_add(inputs, "%s\n", d->text);
        const char *path = d->file ? opencl_path(s, d) : NULL;
        char *content;
        if (!path || !g_file_get_contents(path, &content, NULL, NULL)) continue;
        g_string_append(inputs, pool_keep(content, g_free));
        if (opencl_includes(content))
            g_string_append(inputs, pool_keep(g_canonicalize_filename(path, NULL), g_free));
        text_add(markers, "# 1 %s\n", quote(path));
    }
    return format(
        "%s/* weftcc: %s */\n", markers->str,
        (char *)pool_keep(g_compute_checksum_for_string(G_CHECKSUM_SHA256, inputs->str, -1), g_free));
}

const char *translation_show(const char *text)
{
    const source *s = source_new(text);
    GString *shown = text_new();
    size_t begin = 0;
    bool is_shown = false;
    for (guint i = 0; i < s->lines->len; i++) {
        const source_line *line = &g_array_index(s->lines, source_line, i);
        bool is_wanted = !line->in_system_header && *line->file != '<' && i + 1 < s->lines->len;
        if (line->is_marker || is_wanted == is_shown) continue;
        if (is_shown) g_string_append(shown, source_plain(s, begin, line->offset));
        begin = line->offset;
        is_shown = is_wanted;
    }
    GRegex *blank =
        pool_keep(g_regex_new("\n(\\s*\n)+", G_REGEX_RAW, 0, NULL), (GDestroyNotify)g_regex_unref);
    return g_strchug(pool_keep(g_regex_replace_literal(blank, shown->str, -1, 0, "\n\n", 0, NULL), g_free));
}
