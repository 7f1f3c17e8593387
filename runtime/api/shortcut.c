/* Running a task inside its submission, with no record. When nothing else is live, that takes only a
 * look at its items. */
#include "runtime/api/submit.h"
#include "runtime/exec/family.h"
#include "runtime/exec/run.h"
#include "runtime/graph/reduction.h"

enum { QUICK_ITEMS = PLAIN_ITEMS, QUICK_VALUE_BYTES = 256 };
/* Near the top, the stack has room for more arguments. */
enum { ROOMY_DEPTH = 4, ROOMY_BYTES = 4096 };

struct quick_arguments {
    void *arg[3 * QUICK_ITEMS];
    _Alignas(8) unsigned char storage[QUICK_VALUE_BYTES + 16 * QUICK_ITEMS];
};

/* False if anything is amiss or needs more than this. Only for submit_alone may it reduce or have a priority.
 */
ALWAYS_INLINE bool bind_quickly(const weft_item *items, size_t count, bool alone,
                                struct quick_arguments *arguments, unsigned *size_class)
{
    struct binding binding = {arguments->arg, arguments->storage};
    size_t touched = 0, large_values = 0, bytes;
    for (const weft_item *item = items, *end = items + count; item != end; item++) {
        if (likely(item_is_plain_access(item))) {
            touched += item->as.box.nx * item->size;
            *binding.arg++ = (void *)item->as.box.p;
        } else if (likely(item_is(item, WEFT_ITEM_VALUE))) {
            if (unlikely(item->size > 8) && (large_values += item_value_bytes(item)) > QUICK_VALUE_BYTES)
                return false;
            item_bind_value(item, &binding);
        } else if (likely(item_is(item, WEFT_ITEM_SITE))) {
            continue;
        } else if (item_is_access(item)) {
            if (unlikely((item->tag.mode == WEFT_REDUCE && !alone) || item_check_access(item, &bytes)))
                return false;
            touched += bytes;
            item_bind_access(item, &binding);
        } else if (item_is(item, WEFT_ITEM_PRIORITY)) {
            if (!alone && item->as.number) return false;
        } else if (!item_is(item, WEFT_ITEM_GRID) || !item_extent_is_sound(item)) {
            return false;
        }
    }
    *size_class = size_class_of(touched);
    return true;
}

static NOINLINE void end_at_top_slowly(struct frame *frame, struct caller *caller)
{
    if (!frame->task) frame->task = top.adopted;
    top.adopted = NULL;
    caller->expects_quiet = false;
    guard_leave(caller);
    if (frame->task) run_end_and_push(frame);
    guard_enter(caller);
}

ALWAYS_INLINE void end_here(struct frame *frame, struct caller *caller)
{
    if (caller) {
        guard_enter(caller);
        if (unlikely(!top.unrecorded)) end_at_top_slowly(frame, caller);
        top.unrecorded = NULL;
        seat_leave();
        guard_leave(caller);
    } else if (unlikely(frame->task)) {
        run_end_and_push(frame);
    }
}

static void end_escaped(void *data)
{
    struct frame *frame = data;
    family_escape(frame);
    current_frame = frame->outer;
    end_here(frame, frame->outer ? NULL : current_caller);
}

ALWAYS_INLINE void run_here(struct frame *frame, struct caller *caller, void *const *arg, unsigned size_class)
{
    struct frame *outer = frame->outer;
    frame->task = NULL;
    frame->children = NULL;
    frame->depth = caller ? 1 : outer->depth + 1;
    frame->broken = false;
    if (caller) {
        top.seated = caller;
        top.unrecorded = frame;
        guard_leave(caller);
    }

    current_frame = frame;
    cleanup_push(&frame->on_escape, end_escaped, frame);
    bool in_recursion = !caller && kernel_has(frame->kernel, TRAIT_NESTS) && !engine.settings.times_all;
    if (!in_recursion && unlikely(frame_sample_is_due(frame->worker)) &&
        !frame_skips_sample(frame, size_class)) {
        frame_call_timed(frame, arg, size_class);
    } else {
        frame_call(frame, arg);
    }
    cleanup_pop(&frame->on_escape);
    current_frame = outer;
    end_here(frame, caller);
}

ALWAYS_INLINE void frame_begin(struct frame *frame, weft_kernel *kernel, const weft_item *items, size_t count,
                               struct worker *worker, struct frame *outer)
{
    frame->worker = worker;
    frame->kernel = kernel;
    frame->outer = outer;
    frame->items = items;
    frame->count = count;
}

bool submit_run_unrecorded(const struct request *request, struct submit_context *here)
{
    struct context *context = here->context;
    size_t bytes = request->args * sizeof(void *) + request->value_bytes;
    if (request->flags || load_relaxed(&context->attention) || context->ready.first ||
        bytes > (context->depth < ROOMY_DEPTH ? ROOMY_BYTES : sizeof(struct quick_arguments)))
        return false;
    void *arg[bytes / sizeof(void *) + 1];
    struct binding binding = {arg, (unsigned char *)(arg + request->args)};
    for (const weft_item *item = request->items, *end = item + request->count; item != end; item++) {
        if (item_is_access(item)) item_bind_access(item, &binding);
        if (item->tag.kind == WEFT_ITEM_VALUE) item_bind_value(item, &binding);
    }
    struct frame frame;
    frame_begin(&frame, request->kernel, request->items, request->count, submit_context_seat(here),
                current_frame);
    context->cheap_streak = 0;
    if (here->caller) submit_context_note_quiet(here);
    run_here(&frame, here->caller, arg, size_class_of(request->touched_bytes));
    return true;
}

ALWAYS_INLINE bool is_quiet(struct context *context)
{
    return context_is_idle(context) && !load_relaxed(&context->attention);
}

/* Puts copies in the place of the reduce accesses. */
static bool bind_open_reductions(const weft_item *items, size_t count, const struct scope *scope, void **arg)
{
    unsigned joined = 0;
    for (const weft_item *item = items, *end = items + count; item != end; item++) {
        arg += item_is(item, WEFT_ITEM_VALUE);
        if (!item_is_access(item)) continue;
        if (item_is_empty(item)) return false;
        struct shape shape = item_shape(item);
        unsigned met = 0;
        for (size_t i = 0; i < top.context.reductions.all.count; i++)
            met |= (unsigned)shape_bounds_meet(&top.context.reductions.all.at[i]->shape, &shape) << i;
        if (item->tag.mode == WEFT_REDUCE) {
            if (!met || (met & (met - 1)) || (met & joined) || item->tag.after) return false;
            struct reduction *open = reduction_of(top.context.reductions.all.at[__builtin_ctz(met)]);
            if (open->op != item->as.reduce.op || !item_suits_reducer(item) || open->scope != scope ||
                !shape_equal(&open->entry.shape, &shape) || !(*arg = reduction_join_alone(open)))
                return false;
            joined |= met;
        } else if (met) {
            return false;
        }
        arg += item_access_places(item);
    }
    return true;
}

/* With no task live at the top level, a priority orders nothing, and open reductions are all to look at. */
static NOINLINE int submit_alone(weft_kernel *kernel, const weft_item *items, size_t count,
                                 struct caller *caller)
{
    struct quick_arguments arguments;
    struct frame frame;
    unsigned size_class;
    if (bind_quickly(items, count, true, &arguments, &size_class) &&
        kernel_is(kernel, GRADE_CHEAP, size_class)) {
        guard_enter(caller);
        if (!top.seated && context_unreaped(&top.context)) context_reap(&top.context);
        if (!top.seated && submit_is_alone(&top.context) && !load_relaxed(&top.context.attention) &&
            bind_open_reductions(items, count, caller->submitter.scope, arguments.arg)) {
            frame_begin(&frame, kernel, items, count, engine.workers, NULL);
            run_here(&frame, caller, arguments.arg, size_class);
            return 0;
        }
        guard_leave(caller);
    }
    caller->expects_alone = false;
    return submit_recorded(kernel, items, count, 0);
}

int weft_submit(weft_kernel *kernel, const weft_item *items, size_t count)
{
    if (unlikely(!kernel || !items || count > QUICK_ITEMS || !kernel_has_run_stamp(kernel)))
        return submit_recorded(kernel, items, count, 0);

    struct quick_arguments arguments;
    struct frame frame, *outer = current_frame;
    unsigned size_class;
    struct caller *caller = runtime_is_held ? current_caller : NULL;
    if (outer) {
        if (likely(outer->worker && submit_may_deepen(outer) && kernel_has(outer->kernel, TRAIT_NESTS) &&
                   (!outer->children || is_quiet(outer->children)) &&
                   bind_quickly(items, count, false, &arguments, &size_class) &&
                   submit_takes_shortcut(kernel, size_class,
                                         submit_is_cheap(kernel, size_class, outer->children), outer->worker,
                                         ONLY_CHILD))) {
            frame_begin(&frame, kernel, items, count, outer->worker, outer);
            run_here(&frame, NULL, arguments.arg, size_class);
            return 0;
        }
    } else if (likely(caller && caller->expects_quiet &&
                      bind_quickly(items, count, false, &arguments, &size_class))) {
        guard_enter(caller);
        if (likely(!top.seated && is_quiet(&top.context) &&
                   (submit_is_cheap(kernel, size_class, &top.context) ||
                    submit_takes_shortcut(kernel, size_class, false, engine.workers, AT_TOP)))) {
            frame_begin(&frame, kernel, items, count, engine.workers, NULL);
            run_here(&frame, caller, arguments.arg, size_class);
            return 0;
        }
        guard_leave(caller);
    }
    if (!outer && caller && unlikely(caller->expects_alone))
        return submit_alone(kernel, items, count, caller);
    return submit_recorded(kernel, items, count, 0);
}
