#include "runtime/openmp/depend.h"

#include "runtime/base/error.h"
#include "runtime/graph/insert.h"
#include "runtime/openmp/libgomp.h"

/* As a depend object holds them. */
enum kind { DEPEND_IN = 1, DEPEND_OUT, DEPEND_INOUT, DEPEND_MUTEXINOUTSET, DEPEND_INOUTSET };

/* The type of an element matters only to reducers, so here it marks the access. */
enum { TYPE_INOUTSET = WEFT_TYPE_SIGNED };

/* Any number may serve as an address, but an access begins above 0 and ends below 2^63. Two addresses that
 * become one are only ordered needlessly. */
static weft_item access_of(uintptr_t address, uintptr_t kind, struct dependences *dependences,
                           struct request *request)
{
    const uintptr_t all = (UINT64_C(1) << 62) - 1;
    enum weft_mode mode = kind == DEPEND_IN              ? WEFT_IN
                          : kind == DEPEND_MUTEXINOUTSET ? WEFT_COMMUTE
                                                         : WEFT_INOUT;
    bool is_all_memory = !address && (kind == DEPEND_OUT || kind == DEPEND_INOUT);
    if (unlikely(kind - DEPEND_IN > DEPEND_INOUT - DEPEND_IN)) {
        if (kind != DEPEND_MUTEXINOUTSET && kind != DEPEND_INOUTSET)
            openmp_abandon("a depend object was used before it was set, or after it was destroyed");
        request->plain = false;
        request->flags |= kind == DEPEND_MUTEXINOUTSET ? TASK_NEEDS_TOKENS : 0;
        dependences->has_inoutset |= kind == DEPEND_INOUTSET;
    }
    return weft_box_(
        weft_item_(WEFT_ITEM_1D, mode, kind == DEPEND_INOUTSET ? TYPE_INOUTSET : WEFT_TYPE_OTHER, 1),
        (const void *)((address & all) ?: 1), is_all_memory ? all : 1, 1, 1, 0, 0);
}

/* The old layout is the count, the number of outputs, and the addresses with the outputs first. The new one
 * is 0, the count, the numbers of out, mutexinoutset and in, their addresses, and then pointers to depend
 * objects. */
void dependences_read(struct dependences *dependences, void **depend, const void *event,
                      struct request *request)
{
    const uintptr_t *words = (const uintptr_t *)depend;
    size_t count = !words ? 0 : words[0] ?: words[1], total = count + (event != NULL);
    bool is_few = DEPENDENCES_SPARE_ITEMS + total <= array_length(dependences->few);
    dependences->items =
        likely(is_few)
            ? dependences->few
            : openmp_allocate(_Alignof(weft_item), (DEPENDENCES_SPARE_ITEMS + total) * sizeof(weft_item));
    dependences->has_inoutset = false;
    weft_item *item = dependences->items + DEPENDENCES_SPARE_ITEMS;
    *request = (struct request){.items = item,
                                .count = total,
                                .args = (uint32_t)total,
                                .accesses = (uint32_t)total,
                                .plain = is_few,
                                .device = ANY_DEVICE,
                                .places = WEFT_PLACE_CPU};
    if (unlikely(event)) item[count] = access_of((uintptr_t)event, DEPEND_INOUT, dependences, request);
    if (count == 0) return;
    bool is_old = words[0];
    size_t outs = words[is_old ? 1 : 2], mutexes = is_old ? outs : outs + words[3],
           ins = is_old ? count : mutexes + words[4];
    const uintptr_t *addresses = words + (is_old ? 2 : 5);
    for (size_t i = 0; i < ins; i++)
        item[i] = access_of(addresses[i],
                            i < outs      ? DEPEND_OUT
                            : i < mutexes ? DEPEND_MUTEXINOUTSET
                                          : DEPEND_IN,
                            dependences, request);
    for (size_t i = ins; i < count; i++) {
        const uintptr_t *object = (const uintptr_t *)addresses[i];
        item[i] = access_of(object[0], object[1], dependences, request);
    }
    if (likely(!event)) return;
    /* A record that commutes would let others in between the body's end and the event. */
    for (size_t i = 0; i < count; i++)
        if (item[i].tag.mode == WEFT_COMMUTE) item[i].tag.mode = WEFT_INOUT;
    request->flags &= ~TASK_NEEDS_TOKENS;
}

static void inoutsets_pose_as(const struct request *request, enum weft_mode mode)
{
    for (weft_item *item = (weft_item *)request->items; item != request->items + request->count; item++)
        if (item_is_access(item) && item->tag.type == TYPE_INOUTSET) item->tag.mode = mode;
}

/* An inoutset is ordered as a reduction is, but gets no private copy. */
void dependences_consult(const struct dependences *dependences, struct submit_context *here,
                         const struct request *request)
{
    if (unlikely(dependences->has_inoutset)) inoutsets_pose_as(request, WEFT_REDUCE);
    if (unlikely(!graph_consult(here->context, here->submitter, request))) openmp_abandon(OUT_OF_MEMORY);
    if (unlikely(dependences->has_inoutset)) inoutsets_pose_as(request, WEFT_INOUT);
}
