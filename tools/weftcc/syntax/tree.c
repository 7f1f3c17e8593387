#include "syntax/tree.h"

enum { DEEPEST_NODE = 2000 };

static size_t location_offset(CXSourceLocation location)
{
    unsigned offset;
    clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

size_t cursor_offset(CXCursor cursor)
{
    return location_offset(clang_getCursorLocation(cursor));
}

const char *cursor_name(CXCursor cursor)
{
    return string_take(clang_getCursorSpelling(cursor));
}

bool cursor_is_local(CXCursor cursor)
{
    while (clang_isDeclaration(cursor.kind)) {
        cursor = clang_getCursorLexicalParent(cursor);
        if (cursor.kind == CXCursor_FunctionDecl) return true;
    }
    return false;
}

static void cursor_extent(CXCursor cursor, size_t *begin, size_t *end)
{
    CXSourceRange range = clang_getCursorExtent(cursor);
    *begin = location_offset(clang_getRangeStart(range));
    *end = MAX(*begin, location_offset(clang_getRangeEnd(range)));
}

static list *arguments_choose(const list *flags, bool from_gcc)
{
    static const char *const fixed[] = {"-xc",
                                        "-undef",
                                        "-nostdinc",
                                        "-Wno-everything",
                                        "-ferror-limit=0",
                                        "-fno-spell-checking",
                                        "-fbracket-depth=1024"};
    static const char *const gcc_only[] = {"-D_Float32=float",        "-D_Float64=double",
                                           "-D_Float32x=double",      "-D_Float64x=long double",
                                           "-D_Float128=long double", "-D__malloc__(...)="};
    list *arguments = list_new();
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) list_add(arguments, fixed[i]);
    for (size_t i = 0; from_gcc && i < G_N_ELEMENTS(gcc_only); i++) list_add(arguments, gcc_only[i]);
    EACH (char, flag, flags) {
        if (among(flag, "-std=c23 -std=gnu23")) list_add(arguments, "-std=gnu2x");
        if (among(flag, "-ansi -std=c89 -std=c90 -std=c99 -std=c11 -std=c17 -std=c2x -std=gnu89 -std=gnu2x "
                        "-funsigned-char -fsigned-char -fshort-enums -fshort-wchar -fms-extensions") ||
            g_str_has_prefix(flag, "-fpack-struct") || g_str_has_prefix(flag, "-fvisibility="))
            list_add(arguments, flag);
    }
    return arguments;
}

static enum CXChildVisitResult declaration_note(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    if (cursor.kind != CXCursor_FunctionDecl && cursor.kind != CXCursor_VarDecl) return CXChildVisit_Continue;
    declaration *d = NEW((declaration){.cursor = cursor}), *last = list_last(data);
    cursor_extent(cursor, &d->begin, &d->end);
    d->start = d->begin;
    if (last && d->begin < last->end) d->begin = last->end;
    if (d->begin < d->end) list_add(data, d);
    return CXChildVisit_Continue;
}

static list *complaints_collect(CXTranslationUnit unit)
{
    list *complaints = list_new();
    CXDiagnosticSet all = clang_getDiagnosticSetFromTU(unit);
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(all); i++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(all, i);
        if (clang_getDiagnosticSeverity(diagnostic) < CXDiagnostic_Error) continue;
        complaint c = {location_offset(clang_getDiagnosticLocation(diagnostic)),
                       string_take(clang_getDiagnosticSpelling(diagnostic))};
        list_add(complaints, NEW(c));
    }
    return complaints;
}

tree *tree_parse(source *s, const char *masked, const list *flags, bool from_gcc)
{
    tree *t = NEW((tree){.source = s, .declarations = list_new()});
    t->variables = pool_keep(g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    list *arguments = arguments_choose(flags, from_gcc);
    struct CXUnsavedFile file = {"weftcc-input.c", masked, s->size};
    CXIndex index = pool_keep(clang_createIndex(0, 0), clang_disposeIndex);
    t->unit = clang_parseTranslationUnit(index, file.Filename, (const char *const *)arguments->pdata,
                                         (int)arguments->len, &file, 1, CXTranslationUnit_KeepGoing);
    if (!t->unit) return NULL;
    pool_keep(t->unit, (GDestroyNotify)clang_disposeTranslationUnit);
    clang_visitChildren(clang_getTranslationUnitCursor(t->unit), declaration_note, t->declarations);
    t->complaints = complaints_collect(t->unit);
    return t;
}

static size_t declarations_up_to(const tree *t, size_t offset)
{
    return list_count_up_to(t->declarations, offsetof(declaration, begin), offset);
}

declaration *tree_declaration_at(const tree *t, size_t offset)
{
    return list_at(t->declarations, declarations_up_to(t, offset) - 1);
}

declaration *tree_declaration_after(const tree *t, size_t offset)
{
    return list_at(t->declarations, declarations_up_to(t, offset));
}

variable *tree_variable(tree *t, CXCursor cursor)
{
    size_t offset = cursor_offset(clang_getCanonicalCursor(cursor));
    variable *v = g_hash_table_lookup(t->variables, GSIZE_TO_POINTER(offset));
    if (v) return v;
    v = NEW((variable){.cursor = cursor, .offset = offset});
    v->name = cursor_name(cursor);
    v->type = clang_getCursorType(cursor);
    v->is_parameter = cursor.kind == CXCursor_ParmDecl;
    v->is_static = !v->is_parameter && clang_Cursor_hasVarDeclGlobalStorage(cursor) == 1;
    v->is_local = v->is_parameter || cursor_is_local(cursor);
    v->is_thread_local = clang_getCursorTLSKind(cursor) != CXTLS_None;
    v->references = list_new();
    g_hash_table_insert(t->variables, GSIZE_TO_POINTER(offset), v);
    return v;
}

void tree_alias(tree *t, CXCursor parameter, variable *v)
{
    g_hash_table_insert(t->variables, GSIZE_TO_POINTER(cursor_offset(parameter)), v);
}

static node *node_build(tree *t, CXCursor cursor, node *parent, unsigned depth);

typedef struct building {
    node *parent;
    unsigned depth;
} building;

static enum CXChildVisitResult child_add(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    building *b = data;
    if (clang_isAttribute(cursor.kind)) return CXChildVisit_Continue;
    if (!b->parent->children) b->parent->children = list_new();
    list_add(b->parent->children, node_build(b->parent->tree, cursor, b->parent, b->depth + 1));
    return CXChildVisit_Continue;
}

static int node_compare(const void *left, const void *right)
{
    const node *a = *(node *const *)left, *b = *(node *const *)right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

/* Clang puts a designator with no place in the text before one that names a member of an anonymous struct. */
static void designation_locate(node *n)
{
    const node *first;
    while ((first = list_at(n->children, 0)) && first->kind == CXCursor_MemberRef && !first->begin)
        g_ptr_array_remove_index(n->children, 0);
    if (n->begin || !first || first->kind != CXCursor_MemberRef) return;
    for (n->begin = first->begin; n->begin && n->tree->source->text[n->begin] != '.';) n->begin--;
    n->end = ((node *)list_last(n->children))->end;
}

static node *node_build(tree *t, CXCursor cursor, node *parent, unsigned depth)
{
    node *n = NEW((node){.tree = t, .cursor = cursor, .kind = cursor.kind, .parent = parent});
    n->type = clang_getCursorType(cursor);
    cursor_extent(cursor, &n->begin, &n->end);
    CXCursor named = n->kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(cursor) : cursor;
    if (named.kind == CXCursor_VarDecl || named.kind == CXCursor_ParmDecl) {
        n->variable = tree_variable(t, named);
        if (n->kind == CXCursor_DeclRefExpr)
            list_add(n->variable->references, n);
        else
            n->variable->declaration = n;
    }
    if (depth == DEEPEST_NODE)
        source_report(t->source, n->begin, true, format("the code nests more than %d deep", DEEPEST_NODE));
    else
        clang_visitChildren(cursor, child_add, &(building){n, depth});
    if (n->children) g_ptr_array_sort(n->children, node_compare);
    if (n->kind == CXCursor_UnexposedExpr) designation_locate(n);
    EACH (node, child, n->children) child->sibling = list_at(n->children, INDEX(child) + 1);
    return n;
}

node *tree_node(tree *t, declaration *d)
{
    if (!d->node) d->node = node_build(t, d->cursor, NULL, 0);
    return d->node;
}

node *tree_definition(tree *t, CXCursor cursor)
{
    cursor = clang_getCursorDefinition(cursor);
    if (clang_Cursor_isNull(cursor)) return NULL;
    declaration *d = tree_declaration_at(t, cursor_offset(cursor));
    if (!d || !clang_equalCursors(d->cursor, cursor)) return NULL;
    return source_line_at(t->source, cursor_offset(cursor))->in_system_header ? NULL : tree_node(t, d);
}

bool tree_is_library(const tree *t, CXCursor function)
{
    const char *name = cursor_name(function);
    if (!*name || g_str_has_prefix(name, "weft_")) return false;
    return g_str_has_prefix(name, "__") ||
           source_line_at(t->source, cursor_offset(clang_getCanonicalCursor(function)))->in_system_header;
}

const complaint *tree_complaint_in(const tree *t, size_t begin, size_t end)
{
    EACH (complaint, c, t->complaints) {
        if (c->offset >= begin && c->offset < end) return c;
    }
    return NULL;
}
