/* A device counts a loop's iterations once, where C tests the limit before each. */
#include "kernel/builder.h"
#include "model/use.h"

static void bound_check(const builder *b, const loop *l, const node *bound)
{
    const aliasing aliases = {b->version->definition, true, 0};
    const char *what = bound == l->limit ? "limit" : "step";
    list *reads = uses_collect(b->program, bound, aliases),
         *body = uses_collect(b->program, l->body, aliases);
    EACH (use, read, reads) {
        if (read->writes)
            node_error(bound, "the %s of a parallel loop cannot change '%s'; compute it before the loop",
                       what, use_text(read));
        EACH (use, write, body) {
            /* A read of a pointer is not one of what it points to. */
            if (!write->writes || !places_nest(read->place, write->place) ||
                place_pointers(read->place) < place_pointers(write->place) ||
                places_are_apart(read->place, write->place))
                continue;
            bool is_certain = same(node_key(read->node), node_key(write->node));
            (is_certain ? node_error : node_warning)(
                bound, "the %s of this parallel loop uses '%s', which the loop %s; copy it to a local first",
                what, use_text(read), is_certain ? "changes" : "may change");
        }
    }
}

/* Each work-item has its own copy of an inner counter, which no earlier iteration has left a value in. */
static void counter_check(const loop *outer, const loop *l)
{
    if (node_holds(outer->body, l->counter->offset)) return;
    EACH (node, n, l->counter->references) {
        if (!node_holds(outer->body, n->begin)) continue;
        const node *assignment = node_assignment(n);
        if (node_is_binary(assignment, "=") && !variable_is_named_in(l->counter, node_last(assignment)))
            return;
        node_error(n, "the iterations of a parallel loop share '%s'; declare it inside the loop",
                   l->counter->name);
        return;
    }
}

void bounds_check(const builder *b)
{
    EACH (loop, l, b->loops) {
        bound_check(b, l, l->limit);
        if (l->step) bound_check(b, l, l->step);
        if (INDEX(l)) counter_check(list_at(b->loops, 0), l);
    }
}
