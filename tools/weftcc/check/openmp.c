/* OpenMP's pragmas among Weft's. */
#include "model/openmp.h"
#include "check/check.h"
#include "model/use.h"
#include "text/token.h"

static void pragma_error(const program *p, const omp_pragma *o, const char *message)
{
    source_report(p->tree->source, o->begin, true, message);
}

static bool pragma_shares(const task *t, const omp_pragma *o, const parameter *each)
{
    EACH (omp_mention, m, o->mentions) {
        if (same(m->clause, "shared") && omp_parameter(t, m) == each) return true;
    }
    return false;
}

static bool variable_is_redirected(const task *t, const variable *v)
{
    EACH (parameter, each, t->parameters) {
        if (each->is_expression && each->anchor->place->variable == v) return true;
    }
    return false;
}

/* A clause would copy or map the task's pointer, and not the variable. */
static void mentions_check(const program *p, const task *t, const omp_pragma *o)
{
    EACH (omp_mention, m, o->mentions) {
        const parameter *named = omp_parameter(t, m);
        /* The kernel's generator writes such a loop anew. */
        if (task_is_generated(t) && same(o->construct, "simd") && same(m->clause, "reduction")) continue;
        if (!named || same(m->clause, "shared") || omp_takes_expression(m)) continue;
        if (parameter_is_pointer_in_body(named) || variable_is_redirected(t, named->variable))
            pragma_error(
                p, o,
                format("the task reaches '%s' through a pointer, so OpenMP's '%s' cannot apply to it; "
                       "use a variable declared inside the task",
                       named->name, m->clause));
    }
}

/* So would OpenMP's rules for the variables in no clause. */
static void defaults_check(const program *p, const task *t, const omp_pragma *o)
{
    const omp_pragma *team = omp_team_around(p, o->begin);
    bool has_team = team && team->begin > t->directive->begin;
    if (team && !has_team &&
        among(o->construct, "for loop sections single master masked barrier ordered cancel"))
        pragma_error(
            p, o,
            format("the task leaves its OpenMP team, so 'omp %s' cannot be in it; move that outside the task",
                   o->construct));
    bool copies = o->defaults_to_private || same(o->construct, "target") ||
                  (among(o->construct, "task taskloop") && !has_team && !omp_has(o, "default"));
    EACH (parameter, each, t->parameters) {
        if (!o->statement || !variable_is_named_in(each->variable, o->statement)) continue;
        if (each->variable->is_thread_local && omp_has(o, "parallel teams"))
            pragma_error(p, o,
                         format("the team would share the task's thread-local '%s'; use a variable declared "
                                "inside the task",
                                each->name));
        if (copies && parameter_is_pointer_in_body(each) && !pragma_shares(t, o, each) &&
            (!each->variable->is_static || !among(o->construct, "task taskloop")))
            pragma_error(
                p, o,
                format("the task reaches '%s' through a pointer, so OpenMP cannot copy it; name it in "
                       "OpenMP's 'shared', or use a variable declared inside the task",
                       each->name));
    }
}

static bool node_waits(const node *n)
{
    return (n->directive && n->directive->kind == DIRECTIVE_WAIT) ||
           among(cursor_name(node_callee(n)), "weft_wait weft_wait_on_items weft_scope_end");
}

/* It is suspect after a submission, or where the file has no OpenMP task to wait for. */
static void taskwait_check(program *p, const omp_pragma *o, bool has_omp_tasks)
{
    declaration *d = tree_declaration_at(p->tree, o->begin);
    const node *function = d && o->begin < d->end ? tree_node(p->tree, d) : NULL;
    const char *next = token_read(strchrnul(p->tree->source->text + o->begin, '\n')).begin;
    bool is_suspect = !has_omp_tasks && p->tasks->len;
    WALK (n, function) {
        if (p->tree->source->text + n->begin > next) break;
        if (node_waits(n)) is_suspect = false;
        if (n->end <= o->begin && ((n->directive && n->directive->task) || call_task(p, n)))
            is_suspect = true;
        /* A task waits only for its own children. */
        if (n->directive && n->directive->task && node_holds(n, o->begin)) is_suspect = !has_omp_tasks;
    }
    if (is_suspect)
        source_diagnose(p->tree->source, o->begin, WARNING_TASKWAIT,
                        "'omp taskwait' does not wait for Weft's tasks; use '#pragma weft wait'");
}

void check_openmp(program *p)
{
    bool has_omp_tasks = false;
    EACH (omp_pragma, o, p->omp_pragmas) has_omp_tasks |= omp_has(o, "task taskloop nowait");
    EACH (omp_pragma, o, p->omp_pragmas) {
        if (same(o->construct, "taskwait")) taskwait_check(p, o, has_omp_tasks);
    }
    EACH (task, t, p->tasks) {
        list *pragmas = omp_pragmas_in(p, t);
        EACH (omp_pragma, o, pragmas) {
            if (omp_is_in_inner_task(p, t, o)) continue;
            mentions_check(p, t, o);
            defaults_check(p, t, o);
        }
    }
}
