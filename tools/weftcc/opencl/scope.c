/* What names stand for. */
#include "opencl/internal.h"

gen_scope *gen_scope_new(gen_unit *u, const node *region)
{
    return NEW(
        (gen_scope){u, region, table_new(), table_new(), table_new(), list_new(), text_new(), NULL, NULL});
}

void gen_bind_object(gen_scope *s, const char *key, const char *text, const char *space)
{
    g_hash_table_insert(s->objects, (char *)key, NEW((gen_object){text, space, NULL}));
}

void gen_bind_pointer(gen_scope *s, const char *key, gen_pointer *p)
{
    g_hash_table_insert(s->pointers, (char *)key, p);
}

void gen_bind(gen_scope *s, const char *key, const char *text, const char *space, CXType type)
{
    if (type_is_array(type))
        gen_bind_pointer(s, key, gen_pointer_native(text, space, type));
    else
        gen_bind_object(s, key, text, space);
}

const char *gen_scope_declare(gen_scope *s, const variable *v)
{
    const char *key = variable_key(v), *name = g_hash_table_lookup(s->names, format("of %s", key));
    if (name) return name;
    name = format("%s_", v->name);
    for (unsigned i = 2; g_hash_table_contains(s->names, name); i++) name = format("%s_%u_", v->name, i);
    g_hash_table_add(s->names, (char *)name);
    g_hash_table_insert(s->names, format("of %s", key), (char *)name);
    if (!type_points(v->type) || variable_is_array(v)) gen_bind(s, key, name, "private", v->type);
    return name;
}

static const char *constant_define(gen_unit *u, const variable *v, const node *definition)
{
    const char *name = g_hash_table_lookup(u->names, variable_key(v));
    if (name) return name;
    name = gen_unit_name(u, variable_key(v), v->name);
    const char *declared = gen_declare(u, definition->type, name, definition);
    const char *value = gen_print(gen_scope_new(u, definition), node_initializer(definition));
    text_add(u->definitions, "constant %s = %s;\n\n", declared, value);
    return name;
}

void gen_bind_constant(gen_scope *s, const node *reference)
{
    const variable *v = reference->variable;
    const node *definition = v->is_local ? v->declaration : tree_definition(s->unit->tree, v->cursor);
    bool is_pointer = type_points(v->type) && !variable_is_array(v);
    if (is_pointer)
        node_error(reference, "an OpenCL version can use the pointer '%s' only as a clause spells it",
                   v->name);
    else if (!v->is_static || !type_is_const(v->type))
        node_error(reference,
                   "an OpenCL version cannot use '%s'; make it const, pass it as an argument, or name "
                   "it in a clause of the task whose own body uses it",
                   v->name);
    else if (!definition || !node_initializer(definition))
        node_error(reference, "the value of '%s' is not in this file, so an OpenCL version cannot use it",
                   v->name);
    else {
        gen_bind(s, variable_key(v), constant_define(s->unit, v, definition), "constant", definition->type);
        return;
    }
    gen_bind(s, variable_key(v), v->name, "private", v->type);
    if (is_pointer) gen_bind_pointer(s, variable_key(v), gen_pointer_native(v->name, "private", v->type));
}
