#include "runtime/graph/failure.h"

#include "runtime/base/error.h"
#include <string.h>

/* Past this many in a ledger, further failures are told as its first. */
enum { MAX_DISTINCT_FAILURES = 256 };
#define UNSETTLED UINT64_MAX

/* What has failed in one scope since its last wait. Each ledger has its own poison, so that settling one
 * mends no byte that another has lost too. */
struct ledger {
    struct ledger *next;
    struct submitter *submitter;
    const struct scope *scope;
    bool in_open_scope;
    uint64_t opened_at;  /* the order of its earliest task */
    uint64_t settled_at; /* tasks from this order on ignore it; earlier ones may still be live */
    struct failure *failures;
    struct shape_map poison; /* of those failures */
};

struct failure {
    struct failure *next;
    struct ledger *ledger;
    int status;
    uint64_t cause;  /* shared with the failures of the tasks that were skipped because of it */
    uint64_t serial; /* rises as failures are filed */
    uint64_t order;  /* of the first task that it stands for */
    char text[];
};

static _Atomic uint64_t last_number;
static atomic_bool logged;

static struct failure *failure_new(int status, const char *text, uint64_t cause)
{
    size_t bytes = strlen(text) + 1;
    struct failure *failure = malloc(sizeof *failure + bytes);
    if (!failure) return NULL;
    *failure = (struct failure){.status = status, .cause = cause};
    memcpy(failure->text, text, bytes);
    return failure;
}

struct failure *failure_create(int status)
{
    if (!atomic_exchange(&logged, true)) error_log("%s", weft_error());
    return failure_new(status, weft_error(), atomic_fetch_add(&last_number, 1));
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

void failure_break(struct context *context)
{
    context_alert(context, ATTENTION_BROKEN);
}

/* NULL if memory ran out. */
static struct ledger *ledger_open(struct context *context, struct submitter *submitter,
                                  const struct scope *scope)
{
    for (struct ledger *ledger = context->ledgers; ledger; ledger = ledger->next)
        if (ledger->scope == scope && ledger->settled_at == UNSETTLED) return ledger;
    struct ledger *ledger = malloc(sizeof *ledger);
    if (!ledger) return NULL;
    *ledger = (struct ledger){.next = context->ledgers,
                              .submitter = submitter,
                              .scope = scope,
                              .in_open_scope = scope->outer != NULL,
                              .opened_at = UINT64_MAX,
                              .settled_at = UNSETTLED};
    submitter->ledgers++;
    return context->ledgers = ledger;
}

static void ledger_remove(struct ledger **link)
{
    struct ledger *ledger = *link;
    *link = ledger->next;
    ledger->submitter->ledgers--;
    for (struct failure *failure; (failure = ledger->failures); free(failure))
        ledger->failures = failure->next;
    map_free(&ledger->poison);
    free(ledger);
}

/* Takes over `failure`, and returns the one that stands for it. Under the lock. */
static struct failure *file(struct context *context, struct failure *failure, struct submitter *submitter,
                            const struct scope *scope, uint64_t order)
{
    struct ledger *ledger = failure ? ledger_open(context, submitter, scope) : NULL;
    if (!ledger) {
        free(failure);
        failure_break(context);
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
    if (!failure) return; /* the context is broken */
    struct shape_map *map = &failure->ledger->poison;
    struct shape bytes = *shape;
    if (map_count(map) && shape_is_interval(shape)) {
        const struct piece *newest = map_piece(map, map_count(map) - 1);
        const struct shape *before = &newest->entry.shape;
        if (newest->value == (uintptr_t)failure && shape_is_interval(before) &&
            shape_end(before) == shape->base)
            bytes = shape_hull(before, shape);
    }
    if (!map_assign(map, &bytes, (uintptr_t)failure)) failure_break(context);
}

static bool is_known_to(const struct failure *failure, const struct submitter *submitter)
{
    return failure->ledger->submitter != submitter && !failure->ledger->in_open_scope &&
           failure->serial <= submitter->informed;
}

static struct failure *find_poison(struct context *context, const struct submitter *submitter, uint64_t order,
                                   const struct shape *shape)
{
    struct failure *first = NULL;
    for (struct ledger *ledger = context->ledgers; ledger; ledger = ledger->next) {
        if (order >= ledger->settled_at) continue;
        for (size_t i = 0, hits = map_search(&ledger->poison, shape); i < hits; i++) {
            struct failure *failure = (struct failure *)map_hit(&ledger->poison, i)->value;
            if (is_known_to(failure, submitter) && order >= submitter->informed_at) continue;
            if (!first || failure->order < first->order) first = failure;
        }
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
        if (access->mode != WEFT_OUT || access->after) continue;
        for (struct ledger *ledger = context->ledgers; ledger; ledger = ledger->next)
            if (!map_erase(&ledger->poison, access->shape)) failure_break(context);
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
    while (context->ledgers) ledger_remove(&context->ledgers);
    atomic_fetch_and(&context->attention, ~(unsigned)(ATTENTION_FAILURES | ATTENTION_BROKEN));
}

/* Only what the parent declared passes up: its own memory is about to be reused. A reduce access has
 * been given to the children as a copy elsewhere, so it is poisoned whole. */
static void pass_up(struct task *parent, const struct failure *failure)
{
    struct context *context = parent->context;
    struct shape_map *below = &failure->ledger->poison;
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

/* Of those that are unsettled. */
static struct failure *take_earliest(struct context *context)
{
    struct failure **earliest = NULL;
    for (struct ledger *ledger = context->ledgers; ledger; ledger = ledger->next) {
        if (ledger->settled_at != UNSETTLED) continue;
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
    if (context_needs(children, ATTENTION_BROKEN)) failure_break(parent->context);
    pthread_mutex_lock(&parent->context->lock);
    for (struct failure *failure; (failure = take_earliest(children)); free(failure))
        pass_up(parent, failure);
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

/* Only a task that came between a ledger's first and its settling can still meet its poison. */
static bool ledger_is_spent(const struct ledger *ledger, const struct context *context)
{
    return ledger->settled_at != UNSETTLED && context_position(context, ledger->opened_at << REF_SHIFT) ==
                                                  context_position(context, ledger->settled_at << REF_SHIFT);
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

int failure_report(struct context *context, struct submitter *submitter, const struct scope *scope,
                   bool settle)
{
    pthread_mutex_lock(&context->lock);
    const struct failure *first = NULL;
    for (struct ledger *ledger = context->ledgers; ledger; ledger = ledger->next) {
        if (ledger->settled_at != UNSETTLED) continue;
        bool own = scope ? ledger->scope == scope : ledger->submitter == submitter || ledger->submitter->gone;
        /* A wait hands back other threads' bytes too, so it cannot keep quiet about them. */
        if (!own && (scope || ledger->in_open_scope)) continue;
        for (struct failure *failure = ledger->failures; failure; failure = failure->next)
            if (!is_known_to(failure, submitter) && (!first || failure->order <= first->order))
                first = failure;
        if (own && settle) ledger->settled_at = context->next_order;
    }
    int status = tell(context, first);
    if (settle) {
        if (!scope) {
            submitter->informed = atomic_load(&last_number);
            submitter->informed_at = context->next_order;
            if (context_is_idle(context)) atomic_fetch_and(&context->attention, ~(unsigned)ATTENTION_BROKEN);
        }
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
    struct failure *first = take_earliest(context);
    int status = tell(context, first);
    free(first);
    forget_all(context);
    failure_rearm_log();
    return status;
}
