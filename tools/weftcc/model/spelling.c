#include "model/spelling.h"

static bool type_is_nameable(CXType type)
{
    if (type.kind == CXType_Elaborated) return type_is_nameable(clang_Type_getNamedType(type));
    if (type.kind == CXType_Pointer) return type_is_nameable(clang_getPointeeType(type));
    if (type.kind == CXType_Unexposed || type.kind == CXType_Auto || type_is_array(type)) return false;
    CXCursor declared = clang_getTypeDeclaration(type);
    return !clang_isDeclaration(declared.kind) ||
           (!cursor_is_local(declared) && !clang_Cursor_isAnonymous(declared));
}

static const char *declare(CXType type, const char *declarator, const list *extents, size_t next)
{
    if (type_is_nameable(type)) {
        const char *name = type_name(type);
        if (strchr(name, '(')) name = format("__typeof__(%s)", name);
        return format("%s%s%s", name, *declarator && !g_str_has_suffix(name, "*") ? " " : "", declarator);
    }
    CXType canonical = clang_getCanonicalType(type);
    if (canonical.kind == CXType_Pointer)
        return declare(type_target(type), format("*%s", declarator), extents, next);
    if (canonical.kind == CXType_Enum)
        return declare(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(canonical)), declarator, NULL,
                       0);
    if (!type_is_array(type))
        return clang_equalTypes(type, canonical) ? NULL : declare(canonical, declarator, extents, next);

    const char *extent = canonical.kind == CXType_ConstantArray
                             ? format("%lld", clang_getArraySize(canonical))
                         : canonical.kind == CXType_VariableArray ? list_at(extents, next++)
                                                                  : "";
    if (!extent) return NULL;
    return declare(type_target(type), format(*declarator == '*' ? "(%s)[%s]" : "%s[%s]", declarator, extent),
                   extents, next);
}

const char *spelling_declare(CXType type, const char *declarator, const list *extents)
{
    return declare(type, declarator, extents, 0);
}

const char *spelling_declare_variable(const variable *v, const char *declarator, const list *extents)
{
    if (v->is_parameter && type_is_array(v->type))
        return spelling_declare(type_target(v->type), format("*%s", declarator), extents);
    CXType type = v->type;
    if (v->is_parameter && type_kind(type) == CXType_FunctionProto) declarator = format("*%s", declarator);
    return spelling_declare(type, declarator, extents);
}

static const char *type_reference_change(const node *n, CXCursor declared)
{
    const char *spelt = spelling_declare(clang_getCursorType(declared), "", NULL);
    if (spelt && declared.kind == CXCursor_TypedefDecl) return format("__typeof__(%s)", spelt);
    node_error(n, "a task cannot use the local type '%s'; declare it at file scope", node_text(n));
    return NULL;
}

const char *spelling_change(const node *n, const task *within)
{
    if (!within) return NULL;
    const parameter *p = task_parameter_at(within, n);
    if (p) return parameter_is_pointer_in_body(p) ? format("(*%s)", p->name) : p->name;
    if (n->variable || (n->kind != CXCursor_DeclRefExpr && n->kind != CXCursor_TypeRef)) return NULL;

    CXCursor declared = clang_getCursorReferenced(n->cursor);
    if (declared.kind == CXCursor_EnumConstantDecl && cursor_is_local(declared))
        return format("(%lld)", clang_getEnumConstantDeclValue(declared));
    const node *statement = task_is_function(within) ? NULL : task_own_version(within)->body;
    if (n->kind != CXCursor_TypeRef || !cursor_is_local(declared) ||
        (statement && node_holds(statement, cursor_offset(declared))))
        return NULL;
    return type_reference_change(n, declared);
}

static const char *node_spell(const node *n, void *within)
{
    const char *changed = spelling_change(n, within);
    return changed ? changed : node_print_children(n, node_spell, within);
}

const char *spelling_of(const node *n, const task *within)
{
    return g_strdelimit(format("%s", node_spell(node_strip(n), (task *)within)), "\n", ' ');
}

const char *spelling_operand(const node *n, const task *within)
{
    enum CXCursorKind kind = node_strip(n)->kind;
    bool is_tight = kind == CXCursor_DeclRefExpr || kind == CXCursor_MemberRefExpr ||
                    kind == CXCursor_ArraySubscriptExpr || kind == CXCursor_IntegerLiteral;
    return format(is_tight ? "%s" : "(%s)", spelling_of(n, within));
}
