/* The memory that submitted tasks still own at some point of a function. */
#ifndef WEFTCC_PENDING_H
#define WEFTCC_PENDING_H

#include "model/use.h"

typedef struct pending {
    const node *submission;
    const use *use;
    bool on_device;
    bool is_doubtful; /* on some path, it may have been waited for */
    bool has_moved;   /* a variable in its indices has changed since */
    bool has_warned;  /* of a likely conflict, so only a certain one is news */
} pending;

/* A state is a list of these, which is never changed, or NULL where no path leads. */
const list *pendings_add(const list *state, pending added);
const list *pendings_merge(const list *a, const list *b, const node *fork);
const list *pendings_doubt(const list *state);
const list *pendings_wait_on(const list *state, const list *sections);
/* Both report what conflicts. */
const list *pendings_use(const list *state, const use *u);
/* `scope` ends at `offset`. A function's or task's own variables end with its body. */
const list *pendings_leave(const list *state, const node *scope, size_t offset);

#endif
