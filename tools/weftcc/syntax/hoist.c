#include "syntax/hoist.h"

#include "syntax/clause.h"
#include "syntax/node.h"
#include "text/token.h"

static bool kind_declares_type(enum CXCursorKind kind)
{
    return kind == CXCursor_StructDecl || kind == CXCursor_UnionDecl || kind == CXCursor_EnumDecl ||
           kind == CXCursor_TypedefDecl;
}

/* Empty unless the cursor adds a name to its scope. Tags are kept apart from other names. */
static const char *name_declared(CXCursor cursor)
{
    if (!clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_FieldDecl) return "";
    const char *name = cursor_name(cursor);
    bool is_tag = kind_declares_type(cursor.kind) && cursor.kind != CXCursor_TypedefDecl;
    return *name && is_tag ? format("tag %s", name) : name;
}

static enum CXChildVisitResult name_note(CXCursor cursor, CXCursor parent, CXClientData names)
{
    (void)parent;
    g_hash_table_add(names, (char *)name_declared(cursor));
    return kind_declares_type(cursor.kind) ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

static bool name_is_free(const char *name, const node *statement, GHashTable *at_file_scope)
{
    WALK (n, node_root(statement)) {
        if (!node_holds(statement, n->begin) && same(name_declared(n->cursor), name)) return false;
    }
    return !g_hash_table_contains(at_file_scope, name);
}

/* It declares only types, needs nothing local, and its names mean nothing else here or at file scope. */
static bool statement_can_move(const node *statement, GHashTable *at_file_scope)
{
    if (statement->kind != CXCursor_DeclStmt || statement->parent->kind != CXCursor_CompoundStmt)
        return false;
    EACH (node, child, statement->children) {
        if (!kind_declares_type(child->kind)) return false;
    }
    WALK (n, statement) {
        const char *name = name_declared(n->cursor);
        if (*name && !name_is_free(name, statement, at_file_scope)) return false;
        if (n->kind != CXCursor_DeclRefExpr && n->kind != CXCursor_TypeRef) continue;
        CXCursor named = clang_getCursorReferenced(n->cursor);
        if (cursor_is_local(named) && !node_holds(statement, cursor_offset(named))) return false;
    }
    return true;
}

/* The two texts have the same lines, and differ only on those of pragmas and definitions. */
static size_t offset_in(const source *raw, const source *probed, size_t offset)
{
    const source_line *line = source_line_at(probed, offset);
    ptrdiff_t index = line - &g_array_index(probed->lines, source_line, 0);
    return g_array_index(raw->lines, source_line, index).offset + offset - line->offset;
}

/* With its own pragma, if it is a task. */
static size_t function_begin(const node *function, const list *directives)
{
    const char *text = function->tree->source->text;
    EACH (directive, d, directives) {
        if (d->function && token_read(text + d->end).begin == text + function->begin) return d->begin;
    }
    return function->begin;
}

const char *types_hoist(tree *t, const list *directives, const char *preprocessed)
{
    source *raw = source_new(preprocessed);
    GHashTable *at_file_scope = table_new();
    clang_visitChildren(clang_getTranslationUnitCursor(t->unit), name_note, at_file_scope);
    const node *function = NULL;
    EACH (directive, d, directives) {
        if (d->kind != DIRECTIVE_TASK || d->function || !d->node || node_root(d->node) == function) continue;
        function = node_root(d->node);
        const char *text = t->source->text + function->begin;
        if (g_strstr_len(text, (gssize)(function->end - function->begin), "#pragma pack")) continue;
        size_t front = offset_in(raw, t->source, function_begin(function, directives));
        WALK (n, function) {
            if (!statement_can_move(n, at_file_scope)) continue;
            WALK (part, n) g_hash_table_add(at_file_scope, (char *)name_declared(part->cursor));
            size_t begin = offset_in(raw, t->source, n->begin), end = offset_in(raw, t->source, n->end);
            source_edit(
                raw, front, front,
                format("%s%.*s", source_marker(raw, begin), (int)(end - begin), preprocessed + begin));
            source_edit(raw, begin, end, "");
        }
    }
    return g_tree_nnodes(raw->edits) ? source_render(raw, 0, raw->size) : NULL;
}
