#include "syntax/type.h"

const char *string_take(CXString string)
{
    const char *text = clang_getCString(string);
    char *copy = pool_keep(g_strdup(text ? text : ""), g_free);
    clang_disposeString(string);
    return copy;
}

enum CXTypeKind type_kind(CXType type)
{
    type = clang_getCanonicalType(type);
    if (type.kind != CXType_Enum) return type.kind;
    return clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type))).kind;
}

bool type_is_array(CXType type)
{
    enum CXTypeKind kind = type_kind(type);
    return kind == CXType_ConstantArray || kind == CXType_IncompleteArray || kind == CXType_VariableArray;
}

bool type_points(CXType type)
{
    if (type_kind(type) != CXType_Pointer) return type_is_array(type);
    enum CXTypeKind target = type_kind(type_target(type));
    return target != CXType_FunctionProto && target != CXType_FunctionNoProto;
}

CXType type_target(CXType type)
{
    /* Without the detour, the element keeps its qualifiers and its typedef. */
    while (type.kind == CXType_Typedef || type.kind == CXType_Elaborated)
        type = type.kind == CXType_Typedef
                   ? clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type))
                   : clang_Type_getNamedType(type);
    CXType target = type_is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
    CXType canonical = clang_getCanonicalType(type);
    return target.kind != CXType_Invalid || clang_equalTypes(canonical, type) ? target
                                                                              : type_target(canonical);
}

CXType type_element(CXType type)
{
    return type_is_array(type) ? type_element(type_target(type)) : type;
}

unsigned type_rank(CXType type)
{
    return type_is_array(type) ? 1 + type_rank(type_target(type)) : 0;
}

bool type_is_const(CXType type)
{
    return clang_isConstQualifiedType(clang_getCanonicalType(type));
}

bool type_is_lock(CXType type)
{
    if (type.kind == CXType_Elaborated) return type_is_lock(clang_Type_getNamedType(type));
    if (type.kind != CXType_Typedef) return type_is_array(type) && type_is_lock(type_target(type));
    return among(string_take(clang_getTypedefName(type)),
                 "pthread_mutex_t pthread_rwlock_t pthread_spinlock_t pthread_cond_t pthread_barrier_t "
                 "pthread_once_t sem_t mtx_t cnd_t once_flag atomic_flag omp_lock_t omp_nest_lock_t") ||
           type_is_lock(clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type)));
}

bool type_is_integer(CXType type)
{
    return type_kind(type) >= CXType_Bool && type_kind(type) <= CXType_Int128;
}

bool type_is_signed(CXType type)
{
    return type_kind(type) >= CXType_Char_S && type_kind(type) <= CXType_Int128;
}

bool type_is_floating(CXType type)
{
    return type_kind(type) >= CXType_Float && type_kind(type) <= CXType_LongDouble;
}

const char *type_floating_name(CXType type)
{
    return type_kind(type) == CXType_Float    ? "float"
           : type_kind(type) == CXType_Double ? "double"
                                              : "long double";
}

long type_size(CXType type)
{
    return (long)clang_Type_getSizeOf(clang_getCanonicalType(type));
}

const char *type_name(CXType type)
{
    return string_take(clang_getTypeSpelling(type));
}

static enum CXVisitorResult field_note(CXCursor field, CXClientData fields)
{
    list_add(fields, NEW(field));
    return CXVisit_Continue;
}

list *type_fields(CXType record)
{
    list *fields = list_new();
    clang_Type_visitFields(clang_getCanonicalType(record), field_note, fields);
    return fields;
}

bool type_equal(CXType a, CXType b)
{
    if (type_points(a) && type_points(b)) return type_equal(type_target(a), type_target(b));
    if (type_kind(a) != type_kind(b)) return false;
    return clang_equalCursors(clang_getTypeDeclaration(clang_getCanonicalType(a)),
                              clang_getTypeDeclaration(clang_getCanonicalType(b)));
}
