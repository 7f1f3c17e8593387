/* The kernels of random tasks, and their submission. */
#include "program.h"

#include <stdalign.h>
#include <string.h>
#include <time.h>

enum { LONGEST_SPIN_NS = 50000 };

#define PAYLOAD(n)        \
    struct {              \
        uint8_t bytes[n]; \
    } of_##n

const uint32_t payload_sizes[PAYLOAD_KINDS] = {0, 1, 8, 21, 48, 333};

typedef union payload {
    PAYLOAD(1);
    PAYLOAD(8);
    PAYLOAD(21);
    PAYLOAD(48);
    PAYLOAD(333);
} payload;

static _Thread_local const step *being_submitted;

static int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static uint64_t views_digest(const view *views, int count)
{
    uint64_t digest = 0;
    for (int i = 0; i < count; i++) digest = view_read(&views[i], digest);
    return digest;
}

/* Gives a task that should wait for this one the time to overtake it. */
static void task_pause(const step *task, const view *views, int count)
{
    uint64_t before = views_digest(views, count);
    if (task->pause_ns > LONGEST_SPIN_NS)
        nanosleep(&(struct timespec){.tv_nsec = task->pause_ns}, NULL);
    else
        for (int64_t end = clock_ns() + task->pause_ns; clock_ns() < end;) continue;
    if (views_digest(views, count) != before) step_report(task, "its bytes changed while it ran");
}

static void task_run_children(const step *task)
{
    alignas(max_align_t) uint8_t own[OWN_BYTES] = {0};
    if (task->own) task->own->host = own;
    steps_run(task->body);
    if (task->own) task->own->host = NULL;
}

/* Its atomic operations are relaxed, so that they hide no race from ThreadSanitizer. NULL if a lost device
 * has changed what runs. */
static step *repeat_claim(step *original, uint64_t digest)
{
    step *last = atomic_load_explicit(&original->claimed_up_to, memory_order_relaxed) ?: original;
    for (step *repeat = last->next_repeat; repeat; repeat = repeat->next_repeat) {
        bool is_it = repeat->digest == digest &&
                     !atomic_exchange_explicit(&repeat->claimed, true, memory_order_relaxed);
        bool is_taken = atomic_load_explicit(&repeat->claimed, memory_order_relaxed);
        if (is_taken && repeat == last->next_repeat)
            atomic_store_explicit(&original->claimed_up_to, last = repeat, memory_order_relaxed);
        if (is_it) return repeat;
        if (!is_taken && !original->in_any_order && !original->program->may_lose)
            step_report(repeat, "it read the wrong bytes");
    }
    if (!original->program->may_lose) step_report(original, "it read the wrong bytes, or ran too often");
    return NULL;
}

static void mix_cpu(void *const *arg)
{
    step *task = weft_arg(arg++, 0, step *);
    view views[MAX_ACCESSES];
    int count = 0;
    for (const region *r = task->regions; r < task->regions + task->count && !r->after; r++, count++) {
        views[count] = region_view(r, *arg++);
        if (r->rank >= 2) views[count].ld = weft_arg(arg++, 0, size_t);
        if (r->rank == 3) views[count].plane = weft_arg(arg++, 0, size_t);
    }
    if (task->pause_ns) task_pause(task, views, count);
    for (uint32_t i = 0; i < payload_sizes[task->payload]; i++)
        if (((const uint8_t *)*arg)[i] != payload_byte(task, i)) step_report(task, "its value is damaged");
    /* A value is the task's own to change. */
    if (task->payload) memset(*arg, 0, payload_sizes[task->payload]);
    if (task->payload || task->signature) arg++;
    uint64_t digest = mix(views, count, task->id, task->scratch_bytes ? *arg : NULL, task->scratch_bytes);
    if (task->witnessed && task->is_recorded && !(task = repeat_claim(task, digest))) return;
    if (task->witnessed) {
        if (!task->signature && task->witness) step_report(task, "it ran twice");
        task->witness = witness_of(digest, being_submitted == task ? ROUTE_INLINE : ROUTE_QUEUED);
    }
    if (task->body) task_run_children(task);
    if (task->fault == FAULT_FAILS) weft_fail("fault #%u", task->id);
}

/* The runtime learns costs by kernel, so each pace has its own. */
static weft_kernel leaves[PACE_KINDS] = {{.name = "cheap", .cpu = mix_cpu},
                                         {.name = "busy", .cpu = mix_cpu},
                                         {.name = "fickle", .cpu = mix_cpu}},
                   parent = {.name = "parent", .cpu = mix_cpu};

const signature signatures[SIGNATURE_KINDS] = {{3, {1, 1, 1}}, {3, {2, 2, 1}}, {5, {3, 1, 3, 2, 1}}};
static weft_kernel portables[SIGNATURE_KINDS] = {{.name = "mix_lines", .cpu = mix_cpu, .file = MIX_PATH},
                                                 {.name = "mix_tiles", .cpu = mix_cpu, .file = MIX_PATH},
                                                 {.name = "mix_boxes", .cpu = mix_cpu, .file = MIX_PATH}};

static weft_kernel *task_kernel(const step *task)
{
    if (task->signature) return &portables[task->signature - signatures];
    return (task->body || task->nests) && task->pace != PACE_FICKLE ? &parent : &leaves[task->pace];
}

typedef struct item_list {
    weft_item items[MAX_ACCESSES + 10];
    size_t count;
} item_list;

static void list_append(item_list *list, weft_item item)
{
    list->items[list->count++] = item;
}

/* For items that take no argument's place, and so may stand anywhere. */
static void list_scatter(item_list *list, weft_item item, const step *task)
{
    size_t at = digest_add(task->id, list->count) % (list->count + 1);
    memmove(&list->items[at + 1], &list->items[at], (list->count++ - at) * sizeof item);
    list->items[at] = item;
}

/* An access that is refused, and that names no byte of the program's. */
static weft_item fault_item(enum fault fault)
{
    static uint32_t bystander[8];
    switch (fault) {
    case FAULT_NULL:
        return weft_in((const uint32_t *)NULL, 1);
    case FAULT_PITCH:
        return weft_in2d(bystander, 3, 2, 2);
    case FAULT_OVERFLOW:
        return weft_in(bystander, SIZE_MAX / 2);
    default:
        return weft_reduce(bystander, 1, &weft_sum_f32);
    }
}

static void list_submit(item_list *list, const step *task)
{
    for (int i = 0; i < task->count; i++)
        if (task->regions[i].after) list_scatter(list, region_item(&task->regions[i]), task);
    if (task->signature) list_scatter(list, weft_grid(1), task);
    if (task->priority) list_scatter(list, weft_priority(task->priority), task);
    if (task->place >= PLACE_DEVICE_0)
        list_scatter(list, weft_on_device(task->place - PLACE_DEVICE_0), task);
    else if (task->place != PLACE_ANY)
        list_scatter(list, weft_on(task->place == PLACE_CPU ? WEFT_CPU : WEFT_OPENCL), task);
    if (task_is_refused(task)) list_scatter(list, fault_item(task->fault), task);
    if (task->id % 8) list_append(list, weft_here());

    const step *outer = being_submitted;
    being_submitted = task;
    int status = weft_submit(task_kernel(task), list->items, list->count);
    being_submitted = outer;
    if (status != (task_is_refused(task) ? WEFT_EINVAL : WEFT_OK))
        step_report(task, "the submission returned %d: %s", status, weft_error());
}

/* A large value's item points into the block that made it, so these two submit before they return. */
static void list_submit_portable(item_list *list, step *task)
{
    plan what = {.seed = task->id, .scratch_bytes = task->scratch_bytes, .witnessed = task->witnessed};
    for (int i = 0; i < task->signature->count; i++)
        what.forms[i] = region_view(&task->regions[i], NULL).form;
    list_append(list, weft_value(what));
    list_append(list, weft_scratch(task->scratch_bytes));
    list_append(list, weft_out(&task->witness, task->witnessed));
    list_submit(list, task);
}

static void list_submit_with_payload(item_list *list, const step *task)
{
    payload p;
    for (uint32_t i = 0; i < sizeof p; i++) p.of_333.bytes[i] = payload_byte(task, i);
    const weft_item values[] = {weft_value(p.of_1), weft_value(p.of_8), weft_value(p.of_21),
                                weft_value(p.of_48), weft_value(p.of_333)};
    list_append(list, values[task->payload - 1]);
    if (task->scratch_bytes) list_append(list, weft_scratch(task->scratch_bytes));
    list_submit(list, task);
}

void task_submit(step *task)
{
    item_list list;
    list.count = 0;
    list_append(&list, weft_value((uintptr_t)task));
    for (int i = 0; i < task->count && !task->regions[i].after; i++)
        list_append(&list, region_item(&task->regions[i]));
    if (task->signature) {
        list_submit_portable(&list, task);
    } else if (task->payload) {
        list_submit_with_payload(&list, task);
    } else {
        if (task->scratch_bytes) list_append(&list, weft_scratch(task->scratch_bytes));
        list_submit(&list, task);
    }
}
