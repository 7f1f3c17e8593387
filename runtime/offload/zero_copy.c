/* Choosing the accesses that a device which shares the host's memory uses where they lie. */
#include "runtime/offload/offload.h"

/* Below this a copy costs less than a new buffer, unless device memory is very short. */
enum { SMALLEST_LOAN = 64 << 10, SMALLEST_LOAN_SHARE = 4096, WHOLE_LINE = 64 };

static bool suits_device(const struct offload *offload, const struct shape *shape)
{
    size_t alignment = offload->info.borrow_alignment;
    return shape_is_interval(shape) && shape->base % alignment == 0 &&
           shape->run % size_min(alignment, WHOLE_LINE) == 0 && shape->run <= offload->space.largest_buffer &&
           shape->run >= size_min(SMALLEST_LOAN, offload->space.limit / SMALLEST_LOAN_SHARE);
}

/* Other cuts of the same bytes could not alias a loan in this task, nor be chained behind it in the next. */
static struct loan *loan_for(struct offload *offload, struct task *task, const struct shape *shape)
{
    uint32_t place = space_bit(&offload->space);
    if (!suits_device(offload, shape) || lookahead_is_recut(task, shape, place)) return NULL;
    return loan_take(offload->space.device, shape, task_writes_over(task, shape),
                     !(directory_holders(shape) & place));
}

/* Equal accesses must alias, so they are all lent or none is. */
static bool has_unlent_twin(const struct flight *flight, const struct access *access)
{
    for (const struct access *earlier = flight->task->accesses; earlier != access; earlier++)
        if (earlier->shape == access->shape && access_is_direct(earlier) &&
            !flight_is_zero_copy(flight, earlier))
            return true;
    return false;
}

bool zero_copy_choose(struct offload *offload, struct flight *flight, const weft_launch *launch)
{
    struct task *task = flight->task;
    if (!offload->info.borrow_alignment || engine.settings.resilient) return true;
    /* The first attempt may have failed for the loan's sake. */
    bool may_lend = launch->may_borrow && !(task->flags & TASK_RETRIED) && task->access_count <= MOST_LENT &&
                    vector_reserve(&flight->loans, task->access_count);
    bool in_order = true;
    directory_lock();
    for (uint32_t i = 0; i < task->access_count; i++) {
        const struct access *access = &task->accesses[i];
        if (!access_is_direct(access)) continue;
        struct loan *loan =
            may_lend && !has_unlent_twin(flight, access) ? loan_for(offload, task, access->shape) : NULL;
        if (loan) {
            flight->lent |= UINT64_C(1) << i;
            vector_push_reserved(&flight->loans, loan);
        } else if (flight->chained && loans_overlap(offload->space.device, access->shape)) {
            in_order = false;
        }
    }
    directory_unlock();
    return in_order;
}

int zero_copy_bind(struct offload *offload, struct flight *flight)
{
    struct port *port = &offload->space.port;
    struct loan **loan = flight->loans.at;
    for (uint64_t lent = flight->lent; lent; lent &= lent - 1, loan++) {
        const struct shape *shape = &(*loan)->entry.shape;
        if (!(*loan)->buffer) {
            int status = port_check(port, port->backend->borrow(port->device, (void *)shape->base, shape->run,
                                                                (*loan)->writable, &(*loan)->buffer));
            if (status) return status;
        }
        weft_argument *argument = &offload->arguments.at[flight->task->accesses[__builtin_ctzll(lent)].arg];
        argument->buffer = (*loan)->buffer;
        argument->extent = shape->run;
    }
    return 0;
}

void zero_copy_end(struct offload *offload, struct flight *flight)
{
    struct port *port = &offload->space.port;
    while (flight->loans.count) {
        struct loan *loan = flight->loans.at[--flight->loans.count];
        /* While it is listed, no other device wraps the same bytes. */
        if (loan->users == 1 && loan->buffer)
            port->backend->release(port->device, loan->buffer, loan->entry.shape.run);
        directory_lock();
        loan_return(loan);
        directory_unlock();
    }
}
