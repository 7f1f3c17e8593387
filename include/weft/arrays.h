/* Arrays whose pieces are spread over the ranks of a job, or all held by one process.
 *
 * Every rank makes the same calls in the same order, from one thread at a time and outside tasks. Weft runs
 * each task where it belongs, and sends what it needs. docs/clusters.md has the full contract. */
#ifndef WEFT_ARRAYS_H
#define WEFT_ARRAYS_H

#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Ranks ---- */

/* Under mpirun or srun, the first call of this header starts MPI, unless the program has. */
WEFT_API int weft_rank(void);
WEFT_API int weft_ranks(void);

/* A task that combines every rank's copy of some plain memory, and gives the result to all. */
#define weft_allreduce(inout, op) weft_allreduce_at(inout, op, weft_here())
WEFT_API int weft_allreduce_at(weft_item inout, const weft_reducer *op, weft_item site);

/* ---- Arrays ---- */

enum weft_spread {
    WEFT_BLOCK,      /* each rank owns a box of pieces, stored as one array */
    WEFT_CYCLIC,     /* pieces are dealt out in turn, and each is stored by itself */
    WEFT_REPLICATED, /* each rank has all of it */
};

/* What a halo holds beyond the end of the array. */
enum weft_edge {
    WEFT_FIXED, /* the layout's `fill` */
    WEFT_PERIODIC,
    WEFT_CLAMPED,  /* the last element */
    WEFT_MIRRORED, /* the last elements, in reverse */
};

/* Index 0 is the dimension whose elements are adjacent. Only `element` and `size` have to be set. */
typedef struct weft_layout {
    size_t element WEFT_UNSET; /* its bytes */
    size_t size[3] WEFT_UNSET;
    size_t piece[3] WEFT_UNSET; /* where 0, it is chosen from `size` and the number of ranks alone */
    enum weft_spread spread WEFT_UNSET;
    size_t halo[3] WEFT_UNSET;
    enum weft_edge edge[3] WEFT_UNSET;
    int faces_only WEFT_UNSET;   /* nothing reads the corners of a halo, so they are not kept current */
    const void *fill WEFT_UNSET; /* the value that every element starts with; zero bytes if NULL */
    int grid[3] WEFT_UNSET;      /* ranks along each dimension; where 0, it is chosen */
    int dimensions WEFT_UNSET;   /* if 0, up to the last size that is not */
} weft_layout;

typedef struct weft_array weft_array;

/* NULL if it is refused, and then weft_error() says why. */
WEFT_API weft_array *weft_array_create(const weft_layout *layout);
/* Returns at once. The memory goes when the earlier tasks on it are over. */
WEFT_API void weft_array_destroy(weft_array *array);
/* With all choices filled in, and sizes of 1 in the dimensions that it lacks. */
WEFT_API const weft_layout *weft_array_layout(const weft_array *array);

/* ---- Pieces ---- */

/* A piece is named by an index for each dimension, or by its number, in which index 0 runs fastest. */
WEFT_API size_t weft_array_pieces(const weft_array *array);
WEFT_API size_t weft_array_pieces_along(const weft_array *array, int dimension);

typedef struct weft_piece {
    size_t index[3], origin[3], size[3];
    int owner;
    void *data; /* its first element; NULL unless this rank owns it, or the array is replicated */
    size_t ld, plane;
} weft_piece;

/* Ranks may call this as they like. A piece that does not exist has sizes of 0 and the owner -1. */
#define weft_array_piece(array, ...) weft_array_piece_at(weft_piece_in(array, __VA_ARGS__))
WEFT_API weft_piece weft_array_piece_at(weft_item piece);

/* Lets each rank read (WEFT_IN) or also change (WEFT_INOUT) its pieces through their `data`, until the next
 * task on them. A new array needs no such call. After any other wait, pieces may be read but not changed. */
WEFT_API int weft_array_wait(weft_array *array, enum weft_mode mode);

/* Frees the copies that other ranks hold of a piece. They are made again if it is needed. */
#define weft_array_forget(array, ...) weft_array_forget_at(weft_piece_in(array, __VA_ARGS__))
WEFT_API int weft_array_forget_at(weft_item piece);

/* ---- Tasks ---- */

/* Items that reach the kernel as weft_in, weft_in2d or weft_in3d do, by the array's dimensions. */
#define weft_piece_in(array, ...) WEFT_PIECE_(array, WEFT_IN, 0, __VA_ARGS__)
#define weft_piece_out(array, ...) WEFT_PIECE_(array, WEFT_OUT, 0, __VA_ARGS__)
#define weft_piece_inout(array, ...) WEFT_PIECE_(array, WEFT_INOUT, 0, __VA_ARGS__)
/* Reads the piece and its halo. The pointer is to the halo's first corner. */
#define weft_piece_halo(array, ...) WEFT_PIECE_(array, WEFT_IN, 1, __VA_ARGS__)

/* The value weft_array_piece(array, ...), which only the rank that runs the task works out. */
#define weft_piece_info(array, ...) WEFT_PIECE_(array, WEFT_IN, 2, __VA_ARGS__)

/* As the number of a piece in weft_array_task, it stands for a loop over all numbers. If the arrays are cut
 * and spread alike, a rank goes through only its own pieces and their neighbours. */
#define WEFT_EACH ((size_t)PTRDIFF_MAX)

/* weft_task, with pieces among the items. The task runs on the owner of the first piece that it writes, or
 * else of the first that it reads. If it writes a replicated piece, or names none, it runs on every rank. */
WEFT_API int weft_array_submit(weft_kernel *kernel, const weft_item *items, size_t count);
#ifdef __cplusplus
#define weft_array_task(...) weft_detail::call(weft_array_submit, weft_here(), __VA_ARGS__)
#else
#define weft_array_task(...) WEFT_CALL_(weft_array_submit, __VA_ARGS__, weft_here())
#endif

/* weft_with_pieces(places, pieces...) STATEMENT runs the statement where weft_array_task would run a task on
 * those pieces. There the array `places` tells where each lies, and the statement submits ordinary tasks on
 * that memory, such as calls of annotated functions. `break` leaves the statement. */
#define weft_with_pieces(places, ...)                                                                 \
    for (weft_item weft_named_[] = {__VA_ARGS__, weft_here()}, *weft_once_ = weft_named_; weft_once_; \
         weft_once_ = NULL)                                                                           \
        for (__attribute__((cleanup(weft_leave_)))                                                    \
             weft_visitor_ weft_guest_ = {weft_named_, sizeof weft_named_ / sizeof *weft_named_, 0};  \
             !weft_guest_.is_inside &&                                                                \
             (weft_guest_.is_inside =                                                                 \
                  weft_visit_(weft_named_, weft_guest_.count, places, sizeof(places) / sizeof *(places)));)

/* Tasks that copy the whole array to or from a weft_out or weft_in of as many elements on `root`, which may
 * be WEFT_EVERY_RANK. The other ranks' access is ignored. */
#define WEFT_EVERY_RANK (-1)
#define weft_array_gather(array, out, root) weft_array_gather_at(array, out, root, weft_here())
#define weft_array_scatter(array, in, root) weft_array_scatter_at(array, in, root, weft_here())
WEFT_API int weft_array_gather_at(weft_array *array, weft_item out, int root, weft_item site);
WEFT_API int weft_array_scatter_at(weft_array *array, weft_item in, int root, weft_item site);

/* ---- Checkpoints ---- */

/* An array as an item of a checkpoint. */
#define weft_whole(array) weft_piece_(array, WEFT_INOUT, 0, 0, 0, 0, 0)

/* weft_checkpoint_save(folder, items...) submits the tasks that save arrays, and rank 0's weft_in and
 * weft_value items, as they are at this point of the program. All ranks must see the folder.
 *
 * weft_checkpoint_restore(folder, items...) waits for all tasks, and reads the newest whole checkpoint into
 * the same arrays and weft_out items. It returns 1, or 0 if there is no checkpoint, or a negative status. */
#ifdef __cplusplus
#define weft_checkpoint_save(...) weft_detail::call(weft_checkpoint_save_items, weft_here(), __VA_ARGS__)
#define weft_checkpoint_restore(...) \
    weft_detail::call(weft_checkpoint_restore_items, weft_here(), __VA_ARGS__)
#else
#define weft_checkpoint_save(...) WEFT_CALL_(weft_checkpoint_save_items, __VA_ARGS__, weft_here())
#define weft_checkpoint_restore(...) WEFT_CALL_(weft_checkpoint_restore_items, __VA_ARGS__, weft_here())
#endif
/* The last item is weft_here(). */
WEFT_API int weft_checkpoint_save_items(const char *folder, const weft_item *items, size_t count);
WEFT_API int weft_checkpoint_restore_items(const char *folder, const weft_item *items, size_t count);

/* ---- Details ---- */

/* With `pieces` it begins, and says whether the statement runs here. With NULL it ends. */
WEFT_API int weft_visit_(const weft_item *items, size_t count, weft_piece *pieces, size_t room);

/* For WEFT_CHECK: a wait lets the program change this memory only if it writes all of it. 0 bytes end that.
 * Returns 0 if memory ran out. */
WEFT_API int weft_check_keep_(const void *memory, size_t bytes);

typedef struct weft_visitor_ {
    const weft_item *items;
    size_t count;
    int is_inside;
} weft_visitor_;

/* Runs however the statement is left. */
static inline void weft_leave_(const weft_visitor_ *visitor)
{
    if (visitor->is_inside) weft_visit_(visitor->items, visitor->count, NULL, visitor->count);
}

#define WEFT_CALL_(function, first, ...) function(first, WEFT_LIST_(__VA_ARGS__))

WEFT_INLINE_ weft_item weft_piece_(const weft_array *array, int mode, int form, size_t indices, size_t i,
                                   size_t j, size_t k)
{
    weft_item item = weft_item_(WEFT_ITEM_PIECE, mode, form, indices);
    item.as.piece.array = (weft_array *)(uintptr_t)array;
    item.as.piece.index[0] = i;
    item.as.piece.index[1] = j;
    item.as.piece.index[2] = k;
    return item;
}

#define WEFT_PIECE_(array, mode, form, ...) \
    weft_piece_(array, mode, form, WEFT_FOURTH_(__VA_ARGS__, 3, 2, 1, 0), WEFT_THREE_(__VA_ARGS__, 0, 0, 0))

#ifdef __cplusplus
}

namespace weft_detail
{
template <class Function, class First, class... Items>
inline int call(Function function, const weft_item &site, First first, const Items &...rest)
{
    const weft_item items[] = {rest..., site};
    return function(first, items, sizeof...(rest) + 1);
}
} // namespace weft_detail
#endif

#endif
