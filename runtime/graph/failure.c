#include "runtime/graph/failure.h"

#include "runtime/base/error.h"
#include <string.h>

/* Past this many in a ledger, further failures are told as its first. */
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

static bool is_reserve(const struct ledger *ledger)
{
    return ledger == &ledger->submitter->reserve.ledger;
}

static struct ledger *ledger_list(struct ledger *ledger, const struct scope *scope)
{
    struct context *context = scope->submitter->context;
    *ledger = (struct ledger){.next = context->ledgers,
                              .submitter = scope->submitter,
                              .scope = scope,
                              .opened_at = UINT64_MAX,
                              .settled_at = UNSETTLED};
    scope->submitter->ledgers++;
    context_alert(context, ATTENTION_FAILURES);
    return context->ledgers = ledger;
}

static bool has_broken(const struct submitter *submitter)
{
    return submitter->reserve.is_listed && submitter->reserve.ledger.settled_at == UNSETTLED;
}

/* Under the lock. If several scopes break, only weft_wait settles them. */
static void break_locked(const struct scope *scope)
{
    struct submitter *submitter = scope->submitter;
    struct reserve_ledger *reserve = &submitter->reserve;
    if (has_broken(submitter) && reserve->ledger.scope != scope) scope = &submitter->outermost;
    if (!reserve->is_listed) ledger_list(&reserve->ledger, scope);
    reserve->is_listed = true;
    reserve->failure = (struct failure){.ledger = &reserve->ledger,
                                        .status = WEFT_ENOMEM,
                                        .cause = RESERVE_CAUSE,
                                        .serial = atomic_fetch_add(&last_number, 1) + 1,
                                        .order = NO_ORDER,
                                        .text = OUT_OF_MEMORY ", so tasks were skipped"};
    reserve->ledger.failures = &reserve->failure;
    reserve->ledger.scope = scope;
    reserve->ledger.opened_at = 0;
    reserve->ledger.settled_at = UNSETTLED;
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
static struct ledger *ledger_open(const struct scope *scope)
{
    for (struct ledger *ledger = scope->submitter->context->ledgers; ledger; ledger = ledger->next)
        if (ledger->scope == scope && ledger->settled_at == UNSETTLED && !is_reserve(ledger)) return ledger;
    struct ledger *ledger = malloc(sizeof *ledger);
    if (ledger) ledger_list(ledger, scope)->in_open_scope = scope->outer != NULL;
    return ledger;
}

static void ledger_remove(struct ledger **link)
{
    struct ledger *ledger = *link;
    *link = ledger->next;
    ledger->submitter->ledgers--;
    if (is_reserve(ledger)) {
        ledger->submitter->reserve.is_listed = false;
        return;
    }
    for (struct failure *failure; (failure = ledger->failures); free(failure))
        ledger->failures = failure->next;
    map_free(&ledger->poison);
    free(ledger);
}

/* Takes over `failure`, and returns the one that stands for it. Under the lock. */
static struct failure *file(struct failure *failure, const struct scope *scope, uint64_t order)
{
    struct ledger *ledger = failure ? ledger_open(scope) : NULL;
    if (!ledger) {
        free(failure);
        break_locked(scope);
        return NULL;
    }
    struct failure *first = NULL, *same_cause = NULL;
    size_t count = 0;
    for (struct failure *other = ledger->failures; other; other = other->next, count++) {
        first = other;
        if (other->cause == failure->cause) same_cause = other;
    }
    struct failure *filed = same_cause ? same_cause : count >= MAX_DISTINCT_FAILURES ? first : NULL;
    if (filed) {
        free(failure);
    } else {
        filed = failure;
        filed->next = ledger->failures;
        filed->ledger = ledger;
        filed->order = order;
        ledger->failures = filed;
    }
    if (order < ledger->opened_at) ledger->opened_at = order;
    if (order == NO_ORDER) ledger->opened_at = 0;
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
    struct shape_map *map = &failure->ledger->poison;
    struct shape bytes = *shape;
    if (map_count(map) && shape_is_interval(shape)) {
        const struct piece *newest = map_piece(map, map_count(map) - 1);
        const struct shape *before = &newest->entry.shape;
        if (newest->value == (uintptr_t)failure && shape_is_interval(before) &&
            shape_end(before) == shape->base)
            bytes = shape_hull(before, shape);
    }
    if (!map_assign(map, &bytes, (uintptr_t)failure)) break_locked(failure->ledger->scope);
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
    return failure->ledger->submitter != submitter && !failure->ledger->in_open_scope &&
           failure->serial <= submitter->informed;
}

/* Under the lock. */
static struct failure *find_poison(const struct submitter *submitter, uint64_t order,
                                   const struct shape *shape)
{
    struct failure *first = NULL;
    for (struct ledger *ledger = submitter->context->ledgers; ledger; ledger = ledger->next) {
        if (order >= ledger->settled_at) continue;
        for (size_t i = 0, hits = is_reserve(ledger) ? 1 : map_search(&ledger->poison, shape); i < hits;
             i++) {
            struct failure *failure =
                is_reserve(ledger) ? ledger->failures : (struct failure *)map_hit(&ledger->poison, i)->value;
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
        for (struct ledger *ledger = context->ledgers; ledger; ledger = ledger->next)
            map_erase(&ledger->poison, shape);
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
    while (context->ledgers) ledger_remove(&context->ledgers);
    atomic_fetch_and(&context->attention, ~(unsigned)ATTENTION_FAILURES);
}

/* Only what the parent declared passes up: its own memory is about to be reused. A reduce access has
 * been given to the children as a copy elsewhere, so it is poisoned whole. */
static void pass_up(struct task *parent, const struct failure *failure)
{
    struct shape_map *below = &failure->ledger->poison;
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
    for (struct ledger *ledger = context->ledgers; ledger; ledger = ledger->next) {
        if (ledger->settled_at != UNSETTLED || is_reserve(ledger)) continue;
        for (struct failure **link = &ledger->failures; *link; link = &(*link)->next)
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

/* Only a task that came between a ledger's first and its settling can still meet its poison. */
static bool ledger_is_spent(const struct ledger *ledger, const struct context *context)
{
    if (ledger->settled_at == UNSETTLED) return false;
    size_t first =
        ledger->opened_at ? context_position(context, ledger->opened_at << REF_SHIFT) : context->reaped;
    return first == context_position(context, ledger->settled_at << REF_SHIFT);
}

static void purge(struct context *context)
{
    for (struct ledger **link = &context->ledgers; *link;) {
        if (ledger_is_spent(*link, context)) {
            ledger_remove(link);
        } else {
            link = &(*link)->next;
        }
    }
    if (!context->ledgers) atomic_fetch_and(&context->attention, ~(unsigned)ATTENTION_FAILURES);
}

static const struct failure *earliest_news(const struct ledger *ledger, const struct submitter *submitter,
                                           const struct failure *first)
{
    for (const struct failure *failure = ledger->failures; failure; failure = failure->next) {
        /* The failure in reserve says least. */
        if (is_known_to(failure, submitter) || (first && is_reserve(ledger))) continue;
        if (!first || failure->order <= first->order) first = failure;
    }
    return first;
}

int failure_report(struct submitter *submitter, const struct scope *scope, uint64_t settle_from)
{
    struct context *context = submitter->context;
    pthread_mutex_lock(&context->lock);
    const struct failure *first = NULL;
    for (struct ledger *ledger = context->ledgers; ledger; ledger = ledger->next) {
        if (ledger->settled_at != UNSETTLED) continue;
        bool own = scope ? ledger->scope == scope : ledger->submitter == submitter || ledger->submitter->gone;
        /* A wait hands back other threads' bytes too, so it cannot keep quiet about them. */
        if (own || is_reserve(ledger) || (!scope && !ledger->in_open_scope))
            first = earliest_news(ledger, submitter, first);
        if (own && ledger->opened_at >= settle_from) ledger->settled_at = context->next_order;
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
    for (struct ledger *ledger = context->ledgers; ledger; ledger = ledger->next)
        if (ledger->settled_at == UNSETTLED) first = earliest_news(ledger, ledger->submitter, first);
    int status = tell(first);
    forget_all(context);
    failure_rearm_log();
    return status;
}
