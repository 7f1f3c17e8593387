#include "runtime/graph/tokens.h"

#include "runtime/graph/context.h"

static struct access *find_token(struct task *task, const struct shape *shape,
                                 bool (*matches)(const struct shape *, const struct shape *))
{
    for (uint32_t i = 0; i < task->access_count; i++)
        if (task->accesses[i].mode == WEFT_COMMUTE && matches(task->accesses[i].shape, shape))
            return &task->accesses[i];
    return NULL;
}

/* Waking all who wait would cost n^2. A task that wants the very same bytes would block the rest
 * anyway, so it takes them along, and wakes them when it is done or has to park itself. */
static void wake_parked(struct task *task, struct task_list *ready)
{
    for (uint32_t i = 0; i < task->access_count; i++) {
        struct access *token = &task->accesses[i];
        if (token->mode != WEFT_COMMUTE) continue;
        for (struct task *woken; (woken = token->parked);) {
            token->parked = task_next(woken);
            struct access *heir = find_token(woken, token->shape, shape_equal);
            if (heir) {
                assert(!heir->parked);
                heir->parked = token->parked;
                token->parked = NULL;
            }
            task_list_append(ready, woken);
        }
    }
}

static struct access *find_blocker(const struct task *task)
{
    for (struct task *holder = task->context->token_holders; holder; holder = holder->next_holder) {
        for (uint32_t i = 0; i < task->access_count; i++) {
            if (task->accesses[i].mode != WEFT_COMMUTE) continue;
            struct access *token = find_token(holder, task->accesses[i].shape, shape_overlaps);
            if (token) return token;
        }
    }
    return NULL;
}

bool tokens_acquire(struct task *task, struct task_list *ready)
{
    struct context *context = task->context;
    pthread_mutex_lock(&context->lock);
    struct access *blocker = find_blocker(task);
    if (blocker) {
        /* Those it took along for these very bytes are blocked too, and stay parked behind it. */
        struct access *same = find_token(task, blocker->shape, shape_equal);
        task_set_next(task, blocker->parked);
        blocker->parked = task;
        if (same && same->parked) {
            struct task *last = task;
            while (task_next(last)) last = task_next(last);
            task_set_next(last, same->parked);
            same->parked = NULL;
        }
        wake_parked(task, ready);
    } else {
        task->flags ^= TASK_NEEDS_TOKENS | TASK_HOLDS_TOKENS;
        task->next_holder = context->token_holders;
        context->token_holders = task;
    }
    pthread_mutex_unlock(&context->lock);
    return !blocker;
}

void tokens_release(struct task *task, struct task_list *ready)
{
    struct context *context = task->context;
    pthread_mutex_lock(&context->lock);
    struct task **link = &context->token_holders;
    while (*link != task) link = &(*link)->next_holder;
    *link = task->next_holder;
    wake_parked(task, ready);
    pthread_mutex_unlock(&context->lock);
}
