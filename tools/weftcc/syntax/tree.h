/* The syntax trees of a preprocessed file, built from libclang's one declaration at a time, on demand. */
#ifndef WEFTCC_TREE_H
#define WEFTCC_TREE_H

#include "syntax/type.h"
#include "text/source.h"

typedef struct variable {
    const char *name;
    CXCursor cursor;
    CXType type;
    size_t offset; /* of its name in its first declaration */
    bool is_parameter;
    bool is_static; /* it outlives the call: file scope, static or extern */
    bool is_thread_local;
    bool is_local; /* only its function can name it */
    struct node *declaration;
    list *references; /* in the trees built so far */
} variable;

typedef struct node {
    struct tree *tree;
    CXCursor cursor;
    enum CXCursorKind kind;
    CXType type;
    size_t begin, end;
    struct node *parent, *sibling;
    list *children;              /* in the order of the text */
    variable *variable;          /* that it declares or names */
    struct directive *directive; /* whose probe it is */
    const char *spelling, *key;  /* what node_operator and node_key found */
} node;

typedef struct declaration {
    CXCursor cursor;
    size_t begin, end;
    size_t start; /* of the whole declaration, which for b in `int a, b;` is before `begin` */
    node *node;
} declaration;

typedef struct complaint {
    size_t offset;
    const char *message;
} complaint;

typedef struct tree {
    source *source;
    CXTranslationUnit unit;
    list *declarations; /* of functions and variables at file scope, in order */
    list *complaints;   /* Clang's errors, which may be about code that the real compiler accepts */
    GHashTable *variables;
} tree;

/* Clang reads `masked` in place of the source's text. `flags` are the real compiler's. NULL if libclang
 * fails. */
tree *tree_parse(source *s, const char *masked, const list *flags, bool from_gcc);
size_t cursor_offset(CXCursor cursor);
const char *cursor_name(CXCursor cursor);
bool cursor_is_local(CXCursor cursor);

/* The last declaration that starts at or before `offset`, or NULL. */
declaration *tree_declaration_at(const tree *t, size_t offset);
declaration *tree_declaration_after(const tree *t, size_t offset);
node *tree_node(tree *t, declaration *d);
/* The definition of a function or of a variable at file scope, unless it is missing or a system header's. */
node *tree_definition(tree *t, CXCursor cursor);
/* Whether a function is the compiler's or a system header's. */
bool tree_is_library(const tree *t, CXCursor function);
variable *tree_variable(tree *t, CXCursor cursor);
/* Makes a parameter stand for another declaration's. Call it before the function's tree is built. */
void tree_alias(tree *t, CXCursor parameter, variable *v);
const complaint *tree_complaint_in(const tree *t, size_t begin, size_t end);

#endif
