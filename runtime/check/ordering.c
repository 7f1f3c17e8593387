#include "runtime/check/ordering.h"

#include "runtime/check/standin.h"

/* The clocks of the finished tasks that read and wrote one shape. The graph cannot serve, for it makes no
 * edge from a task that has finished. */
struct history {
    struct index_entry entry;
    char read, written;
};

static pthread_mutex_t lock;
static struct shape_index histories;
/* Clocks of all top-level tasks, and of those that no history stands for. */
static char finished, forgotten;

void ordering_setup(void)
{
    pthread_mutex_init(&lock, NULL);
    histories = (struct shape_index){0};
    standins_setup();
}

static struct history *history_of(struct index_entry *entry)
{
    return container_of(entry, struct history, entry);
}

static void histories_free(void)
{
    for (size_t i = 0; i < histories.all.count; i++) free(history_of(histories.all.at[i]));
    index_free(&histories);
}

void ordering_stop(void)
{
    standins_stop();
    histories_free();
}

/* A record's next task would seem to race with one that changed its value, so values get fresh memory. */
bool ordering_attach(struct watch *watch)
{
    size_t bytes = 0;
    FOR_EACH_OPERAND (operand, watch)
        if (operand->item.tag.kind == WEFT_ITEM_VALUE) bytes += item_value_bytes(&operand->item);
    if (bytes && !(watch->values = malloc(bytes))) return false;
    unsigned char *next = watch->values;
    FOR_EACH_OPERAND (operand, watch) {
        const weft_item *item = &operand->item;
        if (item->tag.kind != WEFT_ITEM_VALUE || !next) continue;
        void **place = &watch->task->arg[operand->arg];
        *place = memcpy(next + (-(uintptr_t)next & (((size_t)1 << item->tag.mode) - 1)), *place, item->size);
        next += item_value_bytes(item);
    }
    sanitizer_release(&watch->submitted);
    return true;
}

void ordering_await(const struct operand *access)
{
    SHIELD(SHIELD_ALL);
    pthread_mutex_lock(&lock);
    sanitizer_acquire(&forgotten);
    for (size_t i = 0, hits = index_search(&histories, &access->shape); i < hits; i++) {
        struct history *history = history_of(histories.hits.at[i]);
        sanitizer_acquire(&history->written);
        if (operand_writes(access)) sanitizer_acquire(&history->read);
    }
    pthread_mutex_unlock(&lock);
}

void ordering_begin(struct watch *watch)
{
    sanitizer_acquire(&watch->submitted);
    FOR_EACH_OPERAND (operand, watch)
        if (operand_has_bytes(operand)) ordering_await(operand);
}

/* Under the lock. */
static const char *clock_of(const struct operand *access)
{
    struct history *history = NULL;
    for (size_t i = 0, hits = index_search(&histories, &access->shape); i < hits && !history; i++)
        if (shape_equal(&histories.hits.at[i]->shape, &access->shape))
            history = history_of(histories.hits.at[i]);
    if (!history) {
        if (!index_reserve(&histories, 1) || !(history = malloc(sizeof *history))) return &forgotten;
        history->entry.shape = access->shape;
        index_insert(&histories, &history->entry);
    }
    return operand_writes(access) ? &history->written : &history->read;
}

static void publish(const struct watch *watch)
{
    pthread_mutex_lock(&lock);
    FOR_EACH_OPERAND (operand, watch)
        if (operand_has_bytes(operand)) sanitizer_release(clock_of(operand));
    sanitizer_release(watch->parent ? &watch->parent->inner : &finished);
    pthread_mutex_unlock(&lock);
}

struct body {
    struct watch *watch;
    void (*call)(void *data);
    void *data;
};

static void body_run(void *data)
{
    struct body *body = data;
    ordering_begin(body->watch);
    body->call(body->data);
    sanitizer_hold(NULL);
    if (body->watch->task->flags & TASK_HAS_CHILDREN) {
        sanitizer_release(&body->watch->inner);
    } else {
        publish(body->watch);
        body->watch->published = true;
    }
}

void ordering_run(struct watch *watch, void (*call)(void *data), void *data)
{
    standin_call(body_run, &(struct body){watch, call, data});
}

/* One that was skipped still orders what came before it and what comes after. */
static void conclude(void *data)
{
    struct watch *watch = data;
    ordering_begin(watch);
    sanitizer_acquire(&watch->inner);
    publish(watch);
}

/* The finishing thread may be the program's, which must not come to follow the task. */
void ordering_finish(struct watch *watch)
{
    if (watch->published) return;
    SHIELD(SHIELD_ALL);
    if (watch->state == WATCH_ON_DEVICE) sanitizer_release(&watch->inner);
    standin_call(conclude, watch);
}

void ordering_await_all(struct watch *parent)
{
    pthread_mutex_lock(&lock);
    sanitizer_acquire(parent ? &parent->inner : &finished);
    pthread_mutex_lock(&live_tasks.lock);
    if (!live_tasks.oldest) {
        sanitizer_release(&forgotten);
        histories_free();
    }
    pthread_mutex_unlock(&live_tasks.lock);
    pthread_mutex_unlock(&lock);
}
