#include "runtime/graph/failure.h"

#include "runtime/base/error.h"
#include <string.h>

/* Past this many in a context, a scope's further failures are told as one of its earlier ones. */
enum { MAX_DISTINCT_FAILURES = 256 };
#define UNSETTLED UINT64_MAX

struct failure {
    struct failure *next;
    int status;
    uint64_t cause;  /* shared with the failures of the tasks that were skipped because of it */
    uint64_t serial; /* rises as failures are filed */
    struct submitter *submitter;
    const struct scope *scope;
    bool in_open_scope;
    uint64_t order;      /* of the first task that it stands for */
    uint64_t settled_at; /* tasks from this order on ignore it; earlier ones may still be live */
    char text[];
};

static _Atomic uint64_t last_number;
static atomic_bool logged;

static struct failure *failure_new(int status, const char *text, uint64_t cause)
{
    size_t bytes = strlen(text) + 1;
    struct failure *failure = malloc(sizeof *failure + bytes);
    if (!failure) return NULL;
    *failure = (struct failure){.status = status, .cause = cause, .settled_at = UNSETTLED};
    memcpy(failure->text, text, bytes);
    return failure;
}

struct failure *failure_create(int status)
{
    if (!atomic_exchange(&logged, true)) error_log("%s", weft_error());
    return failure_new(status, weft_error(), atomic_fetch_add(&last_number, 1));
}

void failure_name_task(const weft_kernel *kernel, const char *file, uint32_t line, const char *what)
{
    const char *name = kernel && kernel->name ? kernel->name : "(unnamed)";
    if (file) {
        error_describe("kernel \"%s\" submitted at %s:%u %s: %s", name, file, line, what, weft_error());
    } else {
        error_describe("kernel \"%s\" %s: %s", name, what, weft_error());
    }
}

void failure_set(struct task *task, int status)
{
    if (task->flags & TASK_FAILED) return;
    failure_name_task(task->kernel, task->file, task->line, "failed");
    task->failure = failure_create(status);
    task->flags |= TASK_FAILED;
}

void failure_break(struct context *context)
{
    context_alert(context, ATTENTION_BROKEN);
}

/* Takes over `failure`, and returns the one that stands for it. Under the lock. */
static struct failure *file(struct context *context, struct failure *failure, struct submitter *submitter,
                            const struct scope *scope, uint64_t order)
{
    if (!failure) {
        failure_break(context);
        return NULL;
    }
    struct failure *same_scope = NULL, *same_cause = NULL;
    size_t count = 0;
    for (struct failure *other = context->failures; other; other = other->next, count++) {
        if (other->scope != scope || other->settled_at != UNSETTLED) continue;
        same_scope = other;
        if (other->cause == failure->cause) same_cause = other;
    }
    struct failure *filed = same_cause ? same_cause : count >= MAX_DISTINCT_FAILURES ? same_scope : NULL;
    if (filed) {
        free(failure);
    } else {
        filed = failure;
        filed->next = context->failures;
        filed->submitter = submitter;
        filed->scope = scope;
        filed->in_open_scope = scope->outer != NULL;
        filed->order = order;
        context->failures = filed;
    }
    filed->serial = atomic_fetch_add(&last_number, 1) + 1;
    context_alert(context, ATTENTION_FAILURES);
    return filed;
}

void failure_post(struct context *context, struct submitter *submitter, struct failure *failure)
{
    pthread_mutex_lock(&context->lock);
    file(context, failure, submitter, submitter->scope, context->next_order);
    pthread_mutex_unlock(&context->lock);
}

/* Bytes that continue the newest piece extend it, so skipping a long stream takes little memory. */
static void poison(struct context *context, const struct shape *shape, const struct failure *failure)
{
    struct shape_map *map = &context->poison;
    struct shape bytes = *shape;
    if (map_count(map) && shape_is_interval(shape)) {
        const struct piece *newest = map_piece(map, map_count(map) - 1);
        const struct shape *before = &newest->entry.shape;
        if (newest->value == (uintptr_t)failure && shape_is_interval(before) &&
            shape_end(before) == shape->base)
            bytes = shape_hull(before, shape);
    }
    if (!failure || !map_assign(map, &bytes, (uintptr_t)failure)) failure_break(context);
}

static bool is_known_to(const struct failure *failure, const struct submitter *submitter)
{
    return failure->submitter != submitter && !failure->in_open_scope &&
           failure->serial <= submitter->informed;
}

static struct failure *find_poison(struct context *context, const struct submitter *submitter, uint64_t order,
                                   const struct shape *shape)
{
    struct failure *first = NULL;
    for (size_t i = 0, hits = map_search(&context->poison, shape); i < hits; i++) {
        struct failure *failure = (struct failure *)map_hit(&context->poison, i)->value;
        if (order >= failure->settled_at ||
            (is_known_to(failure, submitter) && order >= submitter->informed_at))
            continue;
        if (!first || failure->order < first->order) first = failure;
    }
    return first;
}

bool failure_skips(struct task *task)
{
    struct context *context = task->context;
    if (task->flags & TASK_UNSKIPPABLE) return false;
    if (context_needs(context, ATTENTION_BROKEN)) return true;

    pthread_mutex_lock(&context->lock);
    struct failure *cause = NULL;
    for (uint32_t i = 0; i < task->access_count && !cause; i++)
        if (access_reads(&task->accesses[i]))
            cause = find_poison(context, task->submitter, task->job.order, task->accesses[i].shape);
    if (cause) {
        task->failure = failure_new(cause->status, cause->text, cause->cause);
        task->flags |= TASK_FAILED;
    }
    pthread_mutex_unlock(&context->lock);
    return cause != NULL;
}

void failure_heal(struct task *task)
{
    struct context *context = task->context;
    pthread_mutex_lock(&context->lock);
    for (uint32_t i = 0; i < task->access_count; i++) {
        const struct access *access = &task->accesses[i];
        if (access->mode == WEFT_OUT && !access->after && !map_erase(&context->poison, access->shape))
            failure_break(context);
    }
    pthread_mutex_unlock(&context->lock);
}

static struct failure *file_for(struct task *task, struct failure *failure)
{
    return file(task->context, failure, task->submitter, task->scope, task->job.order);
}

void failure_commit(struct task *task)
{
    struct context *context = task->context;
    pthread_mutex_lock(&context->lock);
    struct failure *failure = file_for(task, task->failure);
    for (uint32_t i = 0; i < task->access_count; i++)
        if (access_writes(&task->accesses[i])) poison(context, task->accesses[i].shape, failure);
    pthread_mutex_unlock(&context->lock);
}

static void forget_all(struct context *context)
{
    for (struct failure *failure; (failure = context->failures); free(failure))
        context->failures = failure->next;
    map_free(&context->poison);
    atomic_fetch_and(&context->attention, ~(unsigned)(ATTENTION_FAILURES | ATTENTION_BROKEN));
}

/* Only what the parent declared passes up: its own memory is about to be reused. A reduce access has
 * been given to the children as a copy elsewhere, so it is poisoned whole. */
static void pass_up(struct task *parent, const struct failure *failure)
{
    struct context *context = parent->context;
    struct shape_map *below = &parent->children->poison;
    struct failure *filed = file_for(parent, failure_new(failure->status, failure->text, failure->cause));
    for (uint32_t i = 0; i < parent->access_count; i++) {
        const struct access *access = &parent->accesses[i];
        if (!access_writes(access)) continue;
        if (access->mode == WEFT_REDUCE || !map_carve(below, access->shape)) {
            poison(context, access->shape, filed);
            continue;
        }
        for (size_t j = 0; j < below->carved.count; j++)
            if (below->carved.at[j]->value == (uintptr_t)failure)
                poison(context, &below->carved.at[j]->entry.shape, filed);
    }
}

static struct failure *take_earliest(struct context *context)
{
    struct failure **earliest = &context->failures;
    for (struct failure **link = earliest; *link; link = &(*link)->next)
        if ((*link)->order <= (*earliest)->order) earliest = link;
    struct failure *failure = *earliest;
    if (failure) *earliest = failure->next;
    return failure;
}

void failure_inherit(struct task *parent)
{
    struct context *children = parent->children;
    if (context_needs(children, ATTENTION_BROKEN)) failure_break(parent->context);
    pthread_mutex_lock(&parent->context->lock);
    for (struct failure *failure; (failure = take_earliest(children)); free(failure))
        if (failure->settled_at == UNSETTLED) pass_up(parent, failure);
    pthread_mutex_unlock(&parent->context->lock);
    forget_all(children);
}

static int tell(struct context *context, const struct failure *failure)
{
    if (failure) return error_set(failure->status, "%s", failure->text);
    if (context_needs(context, ATTENTION_BROKEN))
        return error_set(WEFT_ENOMEM, OUT_OF_MEMORY ", so tasks were skipped");
    return 0;
}

/* Frees the settled failures that no live task can meet any more. */
static void purge(struct context *context)
{
    uint64_t oldest = context_unreaped(context)
                          ? context_task(context, context->issued.at[context->reaped])->job.order
                          : context->next_order;
    for (size_t i = map_count(&context->poison); i-- > 0;) {
        struct piece *piece = map_piece(&context->poison, i);
        if (((struct failure *)piece->value)->settled_at <= oldest) map_remove(&context->poison, piece);
    }
    for (struct failure **link = &context->failures, *failure; (failure = *link);) {
        if (failure->settled_at <= oldest) {
            *link = failure->next;
            free(failure);
        } else {
            link = &failure->next;
        }
    }
    if (context->failures) return;
    map_free(&context->poison);
    atomic_fetch_and(&context->attention, ~(unsigned)ATTENTION_FAILURES);
}

int failure_report(struct context *context, struct submitter *submitter, const struct scope *scope,
                   bool settle)
{
    pthread_mutex_lock(&context->lock);
    const struct failure *first = NULL;
    for (struct failure *failure = context->failures; failure; failure = failure->next) {
        if (failure->settled_at != UNSETTLED) continue;
        bool own =
            scope ? failure->scope == scope : failure->submitter == submitter || failure->submitter->gone;
        /* A wait hands back other threads' bytes too, so it cannot keep quiet about them. */
        bool news = !is_known_to(failure, submitter) && (own || (!scope && !failure->in_open_scope));
        if (news && (!first || failure->order <= first->order)) first = failure;
        if (own && settle) failure->settled_at = context->next_order;
    }
    int status = tell(context, first);
    if (settle) {
        if (!scope) {
            submitter->informed = atomic_load(&last_number);
            submitter->informed_at = context->next_order;
            if (context_is_idle(context)) atomic_fetch_and(&context->attention, ~(unsigned)ATTENTION_BROKEN);
        }
        if (!context->parent) atomic_store(&logged, false);
        purge(context);
    }
    pthread_mutex_unlock(&context->lock);
    return status;
}

int failure_reaching(struct context *context, struct submitter *submitter, const struct shape *shape)
{
    pthread_mutex_lock(&context->lock);
    int status = tell(context, find_poison(context, submitter, context->next_order, shape));
    pthread_mutex_unlock(&context->lock);
    return status;
}

int failure_clear(struct context *context)
{
    const struct failure *first = NULL;
    for (const struct failure *failure = context->failures; failure; failure = failure->next)
        if (failure->settled_at == UNSETTLED) first = failure;
    int status = tell(context, first);
    forget_all(context);
    atomic_store(&logged, false);
    return status;
}
