#include "runtime/memory/loans.h"

static struct shape_index loans;

static struct loan *loan_found(size_t i)
{
    return container_of(loans.hits.at[i], struct loan, entry);
}

struct loan *loan_take(int device, const struct shape *shape, bool writes, bool may_create)
{
    if (index_search(&loans, shape)) {
        struct loan *loan = loan_found(0);
        if (loan->device != device || !shape_equal(&loan->entry.shape, shape) || (writes && !loan->writable))
            return NULL;
        loan->users++;
        return loan;
    }
    struct loan *loan = may_create && index_reserve(&loans, 1) ? malloc(sizeof *loan) : NULL;
    if (!loan) return NULL;
    *loan = (struct loan){.entry.shape = *shape, .device = device, .writable = writes, .users = 1};
    index_insert(&loans, &loan->entry);
    return loan;
}

void loan_return(struct loan *loan)
{
    if (--loan->users) return;
    index_remove(&loans, &loan->entry);
    free(loan);
}

bool loans_overlap(int device, const struct shape *shape)
{
    for (size_t i = 0, hits = index_search(&loans, shape); i < hits; i++)
        if (loan_found(i)->device == device) return true;
    return false;
}

void loans_setup(void)
{
    loans = (struct shape_index){0};
}

void loans_free(void)
{
    assert(loans.all.count == 0);
    index_free(&loans);
}
