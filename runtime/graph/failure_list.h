/* How a context keeps its failures. Only failure.c looks inside these, under the context's lock. */
#ifndef WEFT_GRAPH_FAILURE_LIST_H
#define WEFT_GRAPH_FAILURE_LIST_H

#include "runtime/shape/map.h"

struct failure {
    struct failure *next;
    struct failure_list *list;
    int status;
    uint64_t cause;  /* shared with the failures of the tasks that were skipped because of it */
    uint64_t serial; /* rises as failures are filed */
    uint64_t order;  /* of the first task that it stands for */
    const char *text;
};

/* What has failed in one scope since its last wait. Each list has its own poison, so that settling one
 * mends no byte that another has lost too. */
struct failure_list {
    struct failure_list *next;
    struct submitter *submitter;
    const struct scope *scope;
    bool in_open_scope;
    uint64_t opened_at;  /* the order of its earliest task */
    uint64_t settled_at; /* tasks from this order on ignore it; earlier ones may still be live */
    struct failure *failures;
    struct shape_map poison; /* of those failures */
};

/* Each submitter has one in reserve, for when memory runs out. Which bytes are spoilt is then unknown, so it
 * poisons them all. */
struct reserve_list {
    struct failure_list list;
    struct failure failure;
    bool is_listed;
};

#endif
