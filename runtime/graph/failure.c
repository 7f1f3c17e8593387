#include "runtime/graph/failure.h"

#include "runtime/base/error.h"
#include <string.h>

/* Past this many in a list, further failures are told as its first. */
enum { MAX_DISTINCT_FAILURES = 256 };
#define UNSETTLED UINT64_MAX
/* For a failure of no one task. Any task's own explains more, and is told first. */
#define NO_ORDER UINT64_MAX
#define RESERVE_CAUSE UINT64_MAX

static _Atomic uint64_t last_number;
static atomic_bool logged;

static struct failure *failure_new(int status, const char *text, uint64_t cause)
{
    size_t bytes = strlen(text) + 1;
    struct failure *failure = malloc(sizeof *failure + bytes);
    if (!failure) return NULL;
    *failure = (struct failure){.status = status, .cause = cause, .text = memcpy(failure + 1, text, bytes)};
    return failure;
}

static struct failure *failure_copy(const struct failure *failure)
{
    return failure ? failure_new(failure->status, failure->text, failure->cause) : NULL;
}

struct failure *failure_create_loss(int status)
{
    return failure_new(status, weft_error(), atomic_fetch_add(&last_number, 1));
}

struct failure *failure_create(int status)
{
    if (!atomic_exchange(&logged, true)) error_log("%s", weft_error());
    return failure_create_loss(status);
}

void failure_rearm_log(void)
{
    if (load_relaxed(&logged)) store_relaxed(&logged, false);
}

const char *failure_text(const struct failure *failure)
{
    return failure ? failure->text : OUT_OF_MEMORY;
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

static bool is_reserve(const struct failure_list *list)
{
    return list == &list->submitter->reserve.list;
}

static struct failure_list *list_list(struct failure_list *list, const struct scope *scope)
{
    struct context *context = scope->submitter->context;
    *list = (struct failure_list){.next = context->failure_lists,
                                  .submitter = scope->submitter,
                                  .scope = scope,
                                  .opened_at = UINT64_MAX,
                                  .settled_at = UNSETTLED};
    scope->submitter->failure_lists++;
    context_alert(context, ATTENTION_FAILURES);
    return context->failure_lists = list;
}

static bool has_broken(const struct submitter *submitter)
{
    return submitter->reserve.is_listed && submitter->reserve.list.settled_at == UNSETTLED;
}

/* Under the lock. If several scopes break, only weft_wait settles them. */
static void break_locked(const struct scope *scope)
{
    struct submitter *submitter = scope->submitter;
    struct reserve_list *reserve = &submitter->reserve;
    if (has_broken(submitter) && reserve->list.scope != scope) scope = &submitter->outermost;
    if (!reserve->is_listed) list_list(&reserve->list, scope);
    reserve->is_listed = true;
    reserve->failure = (struct failure){.list = &reserve->list,
                                        .status = WEFT_ENOMEM,
                                        .cause = RESERVE_CAUSE,
                                        .serial = atomic_fetch_add(&last_number, 1) + 1,
                                        .order = NO_ORDER,
                                        .text = OUT_OF_MEMORY ", so tasks were skipped"};
    reserve->list.failures = &reserve->failure;
    reserve->list.scope = scope;
    reserve->list.opened_at = 0;
    reserve->list.settled_at = UNSETTLED;
}

void failure_break(const struct scope *scope)
{
    pthread_mutex_lock(&scope->submitter->context->lock);
    break_locked(scope);
    pthread_mutex_unlock(&scope->submitter->context->lock);
}

bool failure_has_broken(struct submitter *submitter)
{
    if (likely(!context_needs(submitter->context, ATTENTION_FAILURES))) return false;
    pthread_mutex_lock(&submitter->context->lock);
    bool broken = has_broken(submitter);
    pthread_mutex_unlock(&submitter->context->lock);
    return broken;
}

/* NULL if memory ran out. */
static struct failure_list *list_open(const struct scope *scope)
{
    for (struct failure_list *list = scope->submitter->context->failure_lists; list; list = list->next)
        if (list->scope == scope && list->settled_at == UNSETTLED && !is_reserve(list)) return list;
    struct failure_list *list = malloc(sizeof *list);
    if (list) list_list(list, scope)->in_open_scope = scope->outer != NULL;
    return list;
}

static void list_remove(struct failure_list **link)
{
    struct failure_list *list = *link;
    *link = list->next;
    list->submitter->failure_lists--;
    if (is_reserve(list)) {
        list->submitter->reserve.is_listed = false;
        return;
    }
    for (struct failure *failure; (failure = list->failures); free(failure)) list->failures = failure->next;
    map_free(&list->poison);
    free(list);
}

/* Takes over `failure`, and returns the one that stands for it. Under the lock. */
static struct failure *file(struct failure *failure, const struct scope *scope, uint64_t order)
{
    struct failure_list *list = failure ? list_open(scope) : NULL;
    if (!list) {
        free(failure);
        break_locked(scope);
        return NULL;
    }
    struct failure *first = NULL, *same_cause = NULL;
    size_t count = 0;
    for (struct failure *other = list->failures; other; other = other->next, count++) {
        first = other;
        if (other->cause == failure->cause) same_cause = other;
    }
    struct failure *filed = same_cause ? same_cause : count >= MAX_DISTINCT_FAILURES ? first : NULL;
    if (filed) {
        free(failure);
    } else {
        filed = failure;
        filed->next = list->failures;
        filed->list = list;
        filed->order = order;
        list->failures = filed;
    }
    if (order < list->opened_at) list->opened_at = order;
    if (order == NO_ORDER) list->opened_at = 0;
    filed->serial = atomic_fetch_add(&last_number, 1) + 1;
    return filed;
}

void failure_post(struct submitter *submitter, struct failure *failure)
{
    struct context *context = submitter->context;
    pthread_mutex_lock(&context->lock);
    file(failure, submitter->scope, context->next_order);
    pthread_mutex_unlock(&context->lock);
}

/* Bytes that continue the newest piece extend it, so skipping a long stream takes little memory. */
static void poison(const struct shape *shape, const struct failure *failure)
{
    if (!failure) return; /* its scope is broken */
    struct shape_map *map = &failure->list->poison;
    struct shape bytes = *shape;
    if (map_count(map) && shape_is_interval(shape)) {
        const struct piece *newest = map_piece(map, map_count(map) - 1);
        const struct shape *before = &newest->entry.shape;
        if (newest->value == (uintptr_t)failure && shape_is_interval(before) &&
            shape_end(before) == shape->base)
            bytes = shape_hull(before, shape);
    }
    if (!map_assign(map, &bytes, (uintptr_t)failure)) break_locked(failure->list->scope);
}

void failure_lose(const struct scope *scope, const struct shape *shape, const struct failure *cause)
{
    struct context *context = scope->submitter->context;
    pthread_mutex_lock(&context->lock);
    poison(shape, file(failure_copy(cause), scope, NO_ORDER));
    pthread_mutex_unlock(&context->lock);
}

static bool is_known_to(const struct failure *failure, const struct submitter *submitter)
{
    return failure->list->submitter != submitter && !failure->list->in_open_scope &&
           failure->serial <= submitter->informed;
}

/* Under the lock. */
static struct failure *find_poison(const struct submitter *submitter, uint64_t order,
                                   const struct shape *shape)
{
    struct failure *first = NULL;
    for (struct failure_list *list = submitter->context->failure_lists; list; list = list->next) {
        if (order >= list->settled_at) continue;
        for (size_t i = 0, hits = is_reserve(list) ? 1 : map_search(&list->poison, shape); i < hits; i++) {
            struct failure *failure =
                is_reserve(list) ? list->failures : (struct failure *)map_hit(&list->poison, i)->value;
            if (is_known_to(failure, submitter) && order >= submitter->informed_at) continue;
            if (!first || failure->order < first->order) first = failure;
        }
    }
    return first;
}

/* The context's parent, if it has left some of these bytes to its children. Those stay on their devices, so
 * they can be lost after it has started, and are then poisoned among its siblings. */
static const struct task *parent_passing(const struct context *context, const struct shape *shape)
{
    const struct task *parent = context->parent;
    for (uint32_t i = 0; parent && i < parent->access_count; i++)
        if (access_is_left_to_children(&parent->accesses[i]) &&
            shape_overlaps(parent->accesses[i].shape, shape))
            return parent;
    return NULL;
}

/* Whether a reader of that order meets poison. If so, `cause` is a copy of the failure, or NULL. */
static bool meets_poison(const struct submitter *submitter, uint64_t order, const struct shape *shape,
                         struct failure **cause)
{
    for (;;) {
        struct context *context = submitter->context;
        pthread_mutex_lock(&context->lock);
        const struct failure *found = find_poison(submitter, order, shape);
        if (found) *cause = failure_copy(found);
        pthread_mutex_unlock(&context->lock);
        const struct task *parent = found ? NULL : parent_passing(context, shape);
        if (!parent) return found != NULL;
        submitter = parent->submitter;
        order = parent->job.order;
    }
}

bool failure_skips(struct task *task)
{
    if (task->flags & (TASK_UNSKIPPABLE | TASK_FAILED)) return false;
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++) {
        if (!access_reads(access) ||
            !meets_poison(task->submitter, task->job.order, access->shape, &task->failure))
            continue;
        task->flags |= TASK_FAILED;
        return true;
    }
    return false;
}

/* Poison that there is no memory to erase stays, which is safe. */
static void heal(struct context *context, const struct shape *shape)
{
    for (;;) {
        pthread_mutex_lock(&context->lock);
        for (struct failure_list *list = context->failure_lists; list; list = list->next)
            map_erase(&list->poison, shape);
        pthread_mutex_unlock(&context->lock);
        const struct task *parent = parent_passing(context, shape);
        if (!parent) return;
        context = parent->context;
    }
}

void failure_heal(struct task *task)
{
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++)
        if (access->mode == WEFT_OUT && !access->after) heal(task->context, access->shape);
}

void failure_commit(struct task *task)
{
    struct context *context = task->context;
    pthread_mutex_lock(&context->lock);
    struct failure *failure = file(task->failure, task->scope, task->job.order);
    for (uint32_t i = 0; i < task->access_count; i++)
        if (access_writes(&task->accesses[i])) poison(task->accesses[i].shape, failure);
    pthread_mutex_unlock(&context->lock);
}

static void forget_all(struct context *context)
{
    while (context->failure_lists) list_remove(&context->failure_lists);
    atomic_fetch_and(&context->attention, ~(unsigned)ATTENTION_FAILURES);
}

/* Only what the parent declared passes up: its own memory is about to be reused. A reduce access has
 * been given to the children as a copy elsewhere, so it is poisoned whole. */
static void pass_up(struct task *parent, const struct failure *failure)
{
    struct shape_map *below = &failure->list->poison;
    struct failure *filed = file(failure_copy(failure), parent->scope, parent->job.order);
    for (uint32_t i = 0; i < parent->access_count; i++) {
        const struct access *access = &parent->accesses[i];
        if (!access_writes(access)) continue;
        if (access->mode == WEFT_REDUCE || !map_carve(below, access->shape)) {
            poison(access->shape, filed);
            continue;
        }
        for (size_t j = 0; j < below->carved.count; j++)
            if (below->carved.at[j]->value == (uintptr_t)failure)
                poison(&below->carved.at[j]->entry.shape, filed);
    }
}

/* Of those that are unsettled, and not in reserve. */
static struct failure *take_earliest(struct context *context)
{
    struct failure **earliest = NULL;
    for (struct failure_list *list = context->failure_lists; list; list = list->next) {
        if (list->settled_at != UNSETTLED || is_reserve(list)) continue;
        for (struct failure **link = &list->failures; *link; link = &(*link)->next)
            if (!earliest || (*link)->order <= (*earliest)->order) earliest = link;
    }
    if (!earliest) return NULL;
    struct failure *failure = *earliest;
    *earliest = failure->next;
    return failure;
}

void failure_inherit(struct task *parent)
{
    struct context *children = parent->children;
    pthread_mutex_lock(&parent->context->lock);
    if (has_broken(&children->parent_submitter)) break_locked(parent->scope);
    for (struct failure *failure; (failure = take_earliest(children)); free(failure))
        pass_up(parent, failure);
    pthread_mutex_unlock(&parent->context->lock);
    forget_all(children);
}

static int tell(const struct failure *failure)
{
    return failure ? error_set(failure->status, "%s", failure->text) : 0;
}

/* Only a task that came between a list's first and its settling can still meet its poison. */
static bool list_is_spent(const struct failure_list *list, const struct context *context)
{
    if (list->settled_at == UNSETTLED) return false;
    size_t first =
        list->opened_at ? context_position(context, list->opened_at << REF_SHIFT) : context->reaped;
    return first == context_position(context, list->settled_at << REF_SHIFT);
}

static void purge(struct context *context)
{
    for (struct failure_list **link = &context->failure_lists; *link;) {
        if (list_is_spent(*link, context)) {
            list_remove(link);
        } else {
            link = &(*link)->next;
        }
    }
    if (!context->failure_lists) atomic_fetch_and(&context->attention, ~(unsigned)ATTENTION_FAILURES);
}

static const struct failure *earliest_news(const struct failure_list *list, const struct submitter *submitter,
                                           const struct failure *first)
{
    for (const struct failure *failure = list->failures; failure; failure = failure->next) {
        /* The failure in reserve says least. */
        if (is_known_to(failure, submitter) || (first && is_reserve(list))) continue;
        if (!first || failure->order <= first->order) first = failure;
    }
    return first;
}

int failure_report(struct submitter *submitter, const struct scope *scope, uint64_t settle_from)
{
    struct context *context = submitter->context;
    pthread_mutex_lock(&context->lock);
    const struct failure *first = NULL;
    for (struct failure_list *list = context->failure_lists; list; list = list->next) {
        if (list->settled_at != UNSETTLED) continue;
        bool own = scope ? list->scope == scope : list->submitter == submitter || list->submitter->gone;
        /* A wait hands back other threads' bytes too, so it cannot keep quiet about them. */
        if (own || is_reserve(list) || (!scope && !list->in_open_scope))
            first = earliest_news(list, submitter, first);
        if (own && list->opened_at >= settle_from) list->settled_at = context->next_order;
    }
    int status = tell(first);
    if (!scope && settle_from == SETTLE_ALL) {
        submitter->informed = atomic_load(&last_number);
        submitter->informed_at = context->next_order;
    }
    purge(context);
    pthread_mutex_unlock(&context->lock);
    return status;
}

int failure_reaching(struct submitter *submitter, const struct shape *shape)
{
    struct failure *cause;
    if (!meets_poison(submitter, submitter->context->next_order, shape, &cause)) return 0;
    int status = cause ? tell(cause) : error_no_memory();
    free(cause);
    return status;
}

int failure_clear(struct context *context)
{
    const struct failure *first = NULL;
    for (struct failure_list *list = context->failure_lists; list; list = list->next)
        if (list->settled_at == UNSETTLED) first = earliest_news(list, list->submitter, first);
    int status = tell(first);
    forget_all(context);
    failure_rearm_log();
    return status;
}
