/* Questions about C types. libclang shows an array parameter as an array, not as the pointer that it is, so
 * most of these treat the two alike. */
#ifndef WEFTCC_TYPE_H
#define WEFTCC_TYPE_H

#include "text/pool.h"

#include <clang-c/Index.h>

const char *string_take(CXString string);

enum CXTypeKind type_kind(CXType type);
bool type_is_array(CXType type);
/* A pointer to an object, or an array. */
bool type_points(CXType type);
CXType type_target(CXType type);
/* What is left below all array dimensions. */
CXType type_element(CXType type);
/* The number of array dimensions. */
unsigned type_rank(CXType type);
bool type_is_const(CXType type);
/* A mutex, a condition, a semaphore or their kin, which a copy cannot stand for. */
bool type_is_lock(CXType type);
bool type_is_integer(CXType type);
bool type_is_signed(CXType type);
bool type_is_floating(CXType type);
/* Without typedefs and qualifiers. */
const char *type_floating_name(CXType type);
/* In bytes, or negative if that is not a constant. */
long type_size(CXType type);
const char *type_name(CXType type);
/* CXCursor *, for the members of a struct or union. */
list *type_fields(CXType record);
/* Qualifiers aside. */
bool type_equal(CXType a, CXType b);

#endif
