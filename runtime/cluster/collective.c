/* Collectives, one at a time on each communicator.
 *
 * Each begins with a vote, in which the ranks learn whether all of them are sound and mean the same call.
 * MPI would answer a difference with a hang, an abort or wrong data. */
#include "audit.h"

#include "condition.h"
#include <fenv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum kind { ALLREDUCE, REDUCE, BCAST, ALLGATHER, GATHER, SCATTER, ALLTOALL };

static struct {
    const char *call;
    weft_kernel kernel;
    bool in_for_all, out_for_all; /* that access holds a share for every rank */
} kinds[] = {
    [ALLREDUCE] = {"weft_mpi_allreduce", {.name = "(allreduce)"}, false, false},
    [REDUCE] = {"weft_mpi_reduce", {.name = "(reduce)"}, false, false},
    [BCAST] = {"weft_mpi_bcast", {.name = "(bcast)"}, false, false},
    [ALLGATHER] = {"weft_mpi_allgather", {.name = "(allgather)"}, false, true},
    [GATHER] = {"weft_mpi_gather", {.name = "(gather)"}, false, true},
    [SCATTER] = {"weft_mpi_scatter", {.name = "(scatter)"}, true, false},
    [ALLTOALL] = {"weft_mpi_alltoall", {.name = "(alltoall)"}, true, true},
};

/* The greatest of each is taken, so a value and its negative give the range. */
struct vote {
    int64_t failed_rank, share, minus_share, call, minus_call, digest, inverse_digest, mode, minus_mode;
};

struct collective {
    struct operation operation;
    struct line *line;
    enum kind kind;
    int root;
    const weft_reducer *op;
    femode_t mode; /* the submitter's rounding and flush-to-zero, for `op` */
    size_t share;  /* bytes to or from one rank */
    struct vote vote;
    struct notice notice;
    char *result;      /* where the output arrives */
    MPI_Datatype type; /* of a reduction's elements */
    struct {
        int *counts, *starts;         /* of each rank's slice of the result */
        int *own_counts, *own_starts; /* of each rank's terms for this rank's slice, in `staging` */
    } slices;                         /* in elements; NULL unless it is sliced */
};

static void line_advance(struct line *line);

/* ---- A weft_reducer as an MPI_Op, which finds it on the datatype ---- */

static int reducer_key = MPI_KEYVAL_INVALID;
static MPI_Op reducer_op;

static int64_t mode_number(const femode_t *mode)
{
#ifdef __x86_64__
    enum { EXCEPTION_FLAGS = 0x3f };
    return mode->__mxcsr & ~(unsigned)EXCEPTION_FLAGS;
#else
    uint32_t word;
    memcpy(&word, mode, sizeof word);
    return word;
#endif
}

/* `from` comes from lower ranks than `into`. */
static void collective_combine(const struct collective *collective, void *into, const void *from, int count)
{
    femode_t own;
    fegetmode(&own);
    /* Ranks that round differently would get different results. */
    fesetmode(collective->vote.mode == -collective->vote.minus_mode ? &collective->mode : FE_DFL_MODE);
    collective->op->combine(into, from, (size_t)count);
    fesetmode(&own);
}

/* MPI calls this on whichever thread makes progress. */
static void reducer_apply(void *from, void *into, int *count, MPI_Datatype *type)
{
    const struct collective *collective;
    int found;
    traffic_require(MPI_Type_get_attr(*type, reducer_key, (void *)&collective, &found), "a reduction");
    collective_combine(collective, into, from, *count);
}

/* No reducer commutes to the last bit: of two NaNs or two zeros, it keeps one. So MPI is told that it does
 * not, and then combines in the order of the ranks, alike on all of them and in every run. */
static int reducer_prepare(struct collective *self)
{
    int code = MPI_SUCCESS;
    if (reducer_key == MPI_KEYVAL_INVALID)
        code = MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &reducer_key, NULL)
                   ?: MPI_Op_create(reducer_apply, false, &reducer_op);
    return code ?: MPI_Type_contiguous((int)self->op->size, MPI_BYTE, &self->type) ?: MPI_Type_commit(&self->type) ?: MPI_Type_set_attr(self->type, reducer_key, self);
}

/* ---- The steps, last first ---- */

static void collective_end(struct operation *self)
{
    struct collective *collective = (struct collective *)self;
    struct line *line = collective->line;
    if (collective->vote.failed_rank >= 0 && self->status.MPI_ERROR == MPI_SUCCESS)
        operation_fail(self, "rank %d had nothing to give: %s", (int)collective->vote.failed_rank,
                       collective->notice.cause);
    if (!self->failed && collective->result != self->out.base) parcel_unpack(&self->out, collective->result);
    if (collective->type != MPI_DATATYPE_NULL) operation_check(self, MPI_Type_free(&collective->type));
    line->current = NULL;
    operation_end(self);
    line_advance(line);
}

/* This rank has all the terms of its slice. It combines them, and sends the result to the others. */
static void slice_combine(struct operation *self)
{
    struct collective *collective = (struct collective *)self;
    const struct line *line = collective->line;
    int count = collective->slices.counts[line->rank];
    size_t element = collective->op->size, bytes = (size_t)count * element;
    char *slice = collective->result + (size_t)collective->slices.starts[line->rank] * element;
    traffic_require(self->status.MPI_ERROR, kinds[ALLREDUCE].call);
    size_t rank = (size_t)line->ranks - 1;
    memcpy(slice, self->staging + rank * bytes, bytes);
    while (rank-- > 0) collective_combine(collective, slice, self->staging + rank * bytes, count);

    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, collective->result, collective->slices.counts,
                               collective->slices.starts, collective->type, line->own.comm, &request);
    traffic_require(code, kinds[ALLREDUCE].call);
    self->resume = collective_end;
    operation_await(self, code, request);
}

static int exchange_post(struct collective *self, struct length length, MPI_Request *request)
{
    MPI_Comm comm = self->line->own.comm;
    char *in = self->operation.staging, *out = self->result;
    int count = length.count, root = self->root;
    MPI_Datatype type = length.type;
    if (self->op) {
        int code = reducer_prepare(self);
        if (code != MPI_SUCCESS) return code;
        count = (int)(self->share / self->op->size);
        type = self->type;
    }
    if (self->slices.counts) {
        self->operation.resume = slice_combine;
        return MPI_Ialltoallv(self->result, self->slices.counts, self->slices.starts, type,
                              self->operation.staging, self->slices.own_counts, self->slices.own_starts, type,
                              comm, request);
    }
    switch (self->kind) {
    case ALLREDUCE:
        return MPI_Iallreduce(in, out, count, type, reducer_op, comm, request);
    case REDUCE:
        return MPI_Ireduce(in, out, count, type, reducer_op, root, comm, request);
    case BCAST:
        return MPI_Ibcast(root == self->line->rank ? in : out, count, type, root, comm, request);
    case ALLGATHER:
        return MPI_Iallgather(in, count, type, out, count, type, comm, request);
    case GATHER:
        return MPI_Igather(in, count, type, out, count, type, root, comm, request);
    case SCATTER:
        return MPI_Iscatter(in, count, type, out, count, type, root, comm, request);
    default:
        return MPI_Ialltoall(in, count, type, out, count, type, comm, request);
    }
}

/* A rank that cannot take part in a round has no way to tell the others, so that ends the job. */
static void vote_count(struct operation *self)
{
    struct collective *collective = (struct collective *)self;
    const struct vote *vote = &collective->vote;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_SUCCESS;
    traffic_require(self->status.MPI_ERROR, kinds[collective->kind].call);
    audit_vote(self, vote->digest == ~vote->inverse_digest);
    self->resume = collective_end;
    if (vote->failed_rank >= 0) {
        if (self->failed) notice_write(&collective->notice, operation_failure(self));
        code = MPI_Ibcast(&collective->notice, sizeof collective->notice, MPI_BYTE, (int)vote->failed_rank,
                          collective->line->own.comm, &request);
    } else if (vote->call != -vote->minus_call || vote->digest != ~vote->inverse_digest) {
        operation_fail(self, "the ranks submitted different collectives, roots or types of element");
    } else if (vote->share != -vote->minus_share) {
        operation_fail(self, "a rank has the wrong length: shares go from %zu to %zu bytes",
                       (size_t)-vote->minus_share, (size_t)vote->share);
    } else if (collective->share) {
        struct length length;
        code = length_create(collective->share, &length) ?: exchange_post(collective, length, &request);
        operation_check(self, length_free(length));
    }
    traffic_require(code, kinds[collective->kind].call);
    if (request == MPI_REQUEST_NULL) {
        collective_end(self);
    } else {
        operation_await(self, code, request);
    }
}

/* MPI shares out the work of a large allreduce only if it may change the order of the terms. So here each
 * rank is given a slice to combine. The ranks choose alike, or else their vote fails. */
static bool collective_is_sliced(const struct collective *self)
{
    enum { LEAST_BYTES = 64 << 10, LEAST_SLICE_BYTES = 1 << 10 };
    size_t ranks = (size_t)self->line->ranks;
    if (self->kind != ALLREDUCE || ranks == 1 || self->share < LEAST_BYTES) return false;
    size_t count = self->share / self->op->size;
    return self->share / ranks >= LEAST_SLICE_BYTES && count >= ranks && count + ranks <= INT_MAX;
}

/* The table has room for four numbers for each rank. */
static void slices_cut(struct collective *self, int *table)
{
    size_t ranks = (size_t)self->line->ranks, count = self->share / self->op->size;
    self->slices.counts = table;
    self->slices.starts = table + ranks;
    self->slices.own_counts = table + 2 * ranks;
    self->slices.own_starts = table + 3 * ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        self->slices.starts[rank] = (int)(count * rank / ranks);
        self->slices.counts[rank] = (int)(count * (rank + 1) / ranks) - self->slices.starts[rank];
    }
    for (int rank = 0; rank < self->line->ranks; rank++) {
        self->slices.own_counts[rank] = self->slices.counts[self->line->rank];
        self->slices.own_starts[rank] = rank * self->slices.own_counts[rank];
    }
}

enum { ALIGNMENT = 64 };

static size_t aligned_up(size_t bytes)
{
    return bytes + (-bytes & (ALIGNMENT - 1));
}

/* The input is copied, because MPI does not let it overlap the output. A sliced allreduce sends from its
 * output, and has its slice's terms in place of that copy, followed by its table. An output with gaps comes
 * last. */
static void staging_fill(struct collective *collective)
{
    struct operation *self = &collective->operation;
    size_t sliced_ranks = collective_is_sliced(collective) ? (size_t)collective->line->ranks : 0;
    size_t table_at =
        aligned_up(parcel_bytes(&self->in) + (sliced_ranks ? sliced_ranks * collective->op->size : 0));
    size_t result_at = table_at + aligned_up(4 * sliced_ranks * sizeof(int));
    bool in_place = parcel_is_contiguous(&self->out);
    size_t bytes = result_at + (in_place ? 0 : parcel_bytes(&self->out));
    if (posix_memalign((void **)&self->staging, ALIGNMENT, bytes + 1) != 0) {
        operation_fail(self, OUT_OF_MEMORY);
        return;
    }
    collective->result = in_place ? self->out.base : self->staging + result_at;
    if (sliced_ranks) slices_cut(collective, (int *)(self->staging + table_at));
    if (!sliced_ranks || !in_place) parcel_pack(&self->in, sliced_ranks ? collective->result : self->staging);
}

static void vote_post(struct collective *collective)
{
    struct operation *self = &collective->operation;
    const weft_reducer *op = collective->op;
    if (!self->failed) staging_fill(collective);
    uint64_t element = op && !self->failed ? op->size * 4 + op->type : 0;
    int64_t call =
        (int64_t)(((element << 32 | (uint32_t)collective->root) * 8 + collective->kind) & INT64_MAX);
    int64_t share = (int64_t)(collective->share & INT64_MAX);
    int64_t digest = (int64_t)self->stamp.digest, mode = mode_number(&collective->mode);
    collective->vote = (struct vote){
        self->failed ? collective->line->rank : -1, share, -share, call, -call, digest, ~digest, mode, -mode};
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_Iallreduce(MPI_IN_PLACE, &collective->vote, sizeof collective->vote / sizeof(int64_t),
                              MPI_INT64_T, MPI_MAX, collective->line->own.comm, &request);
    self->resume = vote_count;
    operation_await(self, code, request);
}

static void line_advance(struct line *line)
{
    struct operation *first = line->collectives.first;
    if (line->duplicate != DUPLICATE_READY || line->current || !first || !first->started) return;
    line->current = queue_take(&line->collectives);
    vote_post((struct collective *)first);
}

static void collective_proceed(struct operation *self)
{
    line_advance(((struct collective *)self)->line);
}

static void duplication_resume(struct operation *self)
{
    struct line *line = ((struct collective *)self)->line;
    traffic_require(self->status.MPI_ERROR ?: MPI_Comm_set_errhandler(line->own.comm, MPI_ERRORS_RETURN),
                    "duplicating a communicator");
    line->duplicate = DUPLICATE_READY;
    operation_end(self);
    line_advance(line);
}

/* ---- Submitting ---- */

/* The other ranks cannot be told that this one drops out. Under the lock. */
static struct collective *collective_create(struct line *line, enum kind kind)
{
    struct collective *collective = operation_create(sizeof *collective);
    if (!collective) traffic_abandon(OUT_OF_MEMORY " for a collective");
    *collective = (struct collective){
        .operation = {.task.traced.role = WEFT_ROLE_COLLECTIVE, .proceed = collective_proceed},
        .line = line,
        .kind = kind,
        .type = MPI_DATATYPE_NULL};
    return collective;
}

static bool line_is_duplicated(const void *line)
{
    return ((const struct line *)line)->duplicate == DUPLICATE_READY;
}

/* Under the lock. */
static void duplication_begin(struct line *line)
{
    struct operation *duplication = &collective_create(line, BCAST)->operation;
    MPI_Request request = MPI_REQUEST_NULL;
    line->duplicate = DUPLICATE_COMING;
    duplication->resume = duplication_resume;
    int code = MPI_Comm_idup(line->shared.comm, &line->own.comm, &request);
    operation_await(duplication, code, request);
}

/* The duplication begins in the program's thread, so it is ordered among the program's own collectives.
 * Only a collective of arrays has a site here. */
static struct collective *collective_queue(struct line *line, enum kind kind, const weft_item *site)
{
    traffic_lock();
    if (line->duplicate == DUPLICATE_ABSENT) duplication_begin(line);
    struct collective *collective = collective_create(line, kind);
    if (site) audit_enter(&collective->operation, (line->rank + 1) % line->ranks, site);
    queue_append(&line->collectives, &collective->operation);
    traffic_unlock();
    return collective;
}

void collective_launch_vote(struct line *line)
{
    operation_launch(&collective_queue(line, BCAST, &(weft_item){.as.site.file = NULL})->operation);
}

/* `in` and `out` are NULL where this rank has none. Returns what is wrong, or NULL. */
static const char *collective_measure(struct collective *self, const weft_item *in, const weft_item *out)
{
    size_t ranks = (size_t)self->line->ranks;
    const weft_reducer *op = self->op;
    if (self->root < 0 || self->root >= self->line->ranks) return "its root is no rank of the communicator";
    if (in && (!item_is_access(in) || in->tag.mode == WEFT_OUT))
        return "its input is no weft_in or weft_inout";
    if (out && (!item_is_access(out) || out->tag.mode == WEFT_IN))
        return "its output is no weft_out or weft_inout";
    if (in) self->operation.in = parcel_of(in);
    if (out) self->operation.out = parcel_of(out);
    size_t in_bytes = parcel_bytes(&self->operation.in), out_bytes = parcel_bytes(&self->operation.out);
    size_t in_shares = kinds[self->kind].in_for_all ? ranks : 1,
           out_shares = kinds[self->kind].out_for_all ? ranks : 1;
    self->share = in ? in_bytes / in_shares : out_bytes / out_shares;
    if ((in && in_bytes != self->share * in_shares) || (out && out_bytes != self->share * out_shares))
        return "an access has the wrong length: it must hold one equal share for each rank";
    if (self->kind != ALLREDUCE && self->kind != REDUCE) return NULL;
    if (!op || !op->combine) return "it needs a reducer with a combine function";
    if (!in || op->size != in->size || (op->type != WEFT_TYPE_OTHER && op->type != in->tag.type))
        return "its reducer is of another type than its elements";
    return op->size == 0 || op->size > INT_MAX || in_bytes / op->size > INT_MAX
               ? "it has more than INT_MAX elements"
               : NULL;
}

static int collective_refuse(enum kind kind, const weft_item *out, weft_item site, int status,
                             const char *fault)
{
    return weft_refuse(out, out != NULL, status, "%s at %s:%ld was refused: %s", kinds[kind].call,
                       site.as.site.file, site.as.site.line, fault);
}

struct collective_call {
    enum kind kind;
    weft_item in, out;
    const weft_reducer *op;
    int root;
    MPI_Comm comm;
    weft_item site;
    bool is_stamped;
};

/* Lists this rank's accesses and then the site, in room for three. Returns 0, or what it was refused with. */
static int collective_describe(struct collective *self, const struct collective_call *call, weft_item *items,
                               size_t *count)
{
    enum kind kind = call->kind;
    self->root = call->root;
    self->op = call->op;
    if (call->op) fegetmode(&self->mode);
    bool is_root = call->root == self->line->rank;
    bool reads = is_root || (kind != BCAST && kind != SCATTER);
    bool writes = kind == BCAST ? !is_root : is_root || (kind != REDUCE && kind != GATHER);
    weft_item in = call->in, out = call->out;
    in.tag.mode = WEFT_IN;
    out.tag.mode = WEFT_OUT;
    *count = 0;
    if (reads) items[(*count)++] = in;
    if (writes) items[(*count)++] = out;
    items[(*count)++] = call->site;
    const weft_item *output = writes ? &call->out : NULL;
    const char *fault = collective_measure(self, reads ? &call->in : NULL, output);
    return fault ? collective_refuse(kind, output, call->site, WEFT_EINVAL, fault) : 0;
}

static int collective_call_make(const void *data)
{
    const struct collective_call *call = data;
    struct line *line;
    const char *fault =
        line_find(call->comm, call->is_stamped ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE, &line);
    if (!fault && line->is_inter) fault = "it has an intercommunicator";
    if (fault) return collective_refuse(call->kind, &call->out, call->site, WEFT_EINVAL, fault);
    weft_item items[3];
    size_t count;
    if (weft_recording())
        return collective_describe(&(struct collective){.line = line, .kind = call->kind}, call, items,
                                   &count)
                   ?: weft_record_call(collective_call_make, call, sizeof *call, items, count);

    struct collective *collective = collective_queue(line, call->kind, call->is_stamped ? &call->site : NULL);
    /* Open MPI makes a duplicate by further collectives on the original, and takes the program's for them if
     * they come in between. So the program does not go on until it is made. */
    static weft_kernel duplicate_kernel = {.name = "(duplicate)"};
    condition_await(&duplicate_kernel, line_is_duplicated, line);
    int status = collective_describe(collective, call, items, &count);
    return operation_submit(&collective->operation, &kinds[call->kind].kernel, items, count, status);
}

static int collective_submit(enum kind kind, weft_item in, weft_item out, const weft_reducer *op, int root,
                             MPI_Comm comm, weft_item site)
{
    return collective_call_make(&(struct collective_call){kind, in, out, op, root, comm, site, false});
}

int collective_submit_stamped(weft_item inout, const weft_reducer *op, MPI_Comm comm, weft_item site)
{
    return collective_call_make(&(struct collective_call){ALLREDUCE, inout, inout, op, 0, comm, site, true});
}

int weft_mpi_allreduce_at(weft_item inout, const weft_reducer *op, MPI_Comm comm, weft_item site)
{
    return collective_submit(ALLREDUCE, inout, inout, op, 0, comm, site);
}

int weft_mpi_reduce_at(weft_item inout, const weft_reducer *op, int root, MPI_Comm comm, weft_item site)
{
    return collective_submit(REDUCE, inout, inout, op, root, comm, site);
}

int weft_mpi_bcast_at(weft_item inout, int root, MPI_Comm comm, weft_item site)
{
    return collective_submit(BCAST, inout, inout, NULL, root, comm, site);
}

int weft_mpi_allgather_at(weft_item in, weft_item out, MPI_Comm comm, weft_item site)
{
    return collective_submit(ALLGATHER, in, out, NULL, 0, comm, site);
}

int weft_mpi_gather_at(weft_item in, weft_item out, int root, MPI_Comm comm, weft_item site)
{
    return collective_submit(GATHER, in, out, NULL, root, comm, site);
}

int weft_mpi_scatter_at(weft_item in, weft_item out, int root, MPI_Comm comm, weft_item site)
{
    return collective_submit(SCATTER, in, out, NULL, root, comm, site);
}

int weft_mpi_alltoall_at(weft_item in, weft_item out, MPI_Comm comm, weft_item site)
{
    return collective_submit(ALLTOALL, in, out, NULL, 0, comm, site);
}
