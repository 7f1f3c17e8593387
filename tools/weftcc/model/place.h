/* A place is the memory that an expression names, as a path from a variable. */
#ifndef WEFTCC_PLACE_H
#define WEFTCC_PLACE_H

#include "syntax/node.h"

/* To a member, or to some elements. What is not known of those is NULL or negative. */
typedef struct step {
    const char *member;
    bool follows_pointer;
    bool is_range;
    const node *index, *length; /* `index` is the first element's */
    long first, count;
} step;

typedef struct place {
    variable *variable;
    list *steps;
} place;

/* Local pointers declared in `region` stand for where they were pointed first. */
typedef struct aliasing {
    const node *region;
    bool even_if_moved;
    unsigned depth;
} aliasing;

/* Both return NULL for memory that no variable leads to. */
place *place_of(const node *lvalue, aliasing aliases);
place *place_behind(const node *pointer, aliasing aliases);

step step_at(const node *index);
place *place_extend(const place *p, step s);
/* A callee's place as the caller of `call` knows it; NULL if it is the callee's own memory. */
place *place_seen_by_caller(const place *p, const list *parameters, const node *call, aliasing aliases);

/* The same place, with an alias at its start looked through. */
place *place_resolve(const place *p, aliasing aliases);

unsigned place_pointers(const place *p);
/* Whether `b` nests with `a`, or lies behind pointers that are stored there. */
bool place_leads_to(const place *a, const place *b);
/* Whether one is part of the other, whatever their indices. */
bool places_nest(const place *a, const place *b);
/* Constants alone tell the two apart. */
bool places_are_apart(const place *a, const place *b);

#endif
