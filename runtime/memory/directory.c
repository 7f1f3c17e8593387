#include "runtime/memory/directory.h"

#include "runtime/base/error.h"
#include "runtime/graph/failure.h"
#include "runtime/memory/summary.h"
#include "runtime/memory/validate.h"
#include <pthread.h>

/* In a piece's value, above the spaces. Such a piece lies inside the one download that is under way
 * to its bytes. A write clears it, so a download that lands late makes nothing current. */
#define FETCHING ((uintptr_t)1 << 32)

static struct directory {
    pthread_mutex_t lock;
    struct shape_map pieces;
    struct shape_index downloads;
    struct {
        _Atomic(struct download *) first;
        struct download *last;
    } wanted[WEFT_MAX_DEVICES];
    void (*wake)(int device);
    shape_vector listed; /* scratch */
    size_t false_alarms; /* since the summary was last rebuilt */
} directory;

/* Workers read these without the lock, so they lie apart from what it guards. */
static struct {
    struct summary summary; /* covers all pieces and downloads */
    atomic_bool has_lost;
} published;

void directory_setup(void (*wake)(int device))
{
    directory = (struct directory){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = wake};
    summary_reset(&published.summary, NULL, 0);
    store_relaxed(&published.has_lost, false);
}

void directory_free(void)
{
    assert(directory.downloads.all.count == 0);
    map_free(&directory.pieces);
    index_free(&directory.downloads);
}

void directory_lock(void)
{
    pthread_mutex_lock(&directory.lock);
}

void directory_unlock(void)
{
#ifndef NDEBUG
    static size_t unchecked; /* so that a check costs each use a few steps */
    if (++unchecked > map_count(&directory.pieces) + directory.downloads.all.count) {
        unchecked = 0;
        assert(error_is_absent(directory_find_fault(&directory.pieces, &directory.downloads, FETCHING)));
    }
#endif
    pthread_mutex_unlock(&directory.lock);
}

bool directory_is_empty(void)
{
    return map_count(&directory.pieces) == 0 && directory.downloads.all.count == 0;
}

/* Whether a piece that overlaps the shape has one of `any`, if that is not 0, and none of `none`. */
static bool some_piece(const struct shape *shape, uintptr_t any, uintptr_t none)
{
    for (size_t i = 0, hits = map_search(&directory.pieces, shape); i < hits; i++) {
        uintptr_t value = map_hit(&directory.pieces, i)->value;
        if ((!any || (value & any)) && !(value & none)) return true;
    }
    return false;
}

uint32_t directory_holders(const struct shape *shape)
{
    uint32_t holders = 0;
    for (size_t i = 0, hits = map_search(&directory.pieces, shape); i < hits; i++)
        holders |= (uint32_t)map_hit(&directory.pieces, i)->value;
    return holders;
}

bool directory_is_dirty(const struct shape *shape, uint32_t space)
{
    return some_piece(shape, space, SPACE_HOST | FETCHING);
}

uint32_t directory_measure(const struct shape *shape, int places, weft_need *needs)
{
    uint32_t sources = 0;
    for (int place = 1; place < places; place++) needs[place].missing += shape_bytes(shape);
    for (size_t i = 0, hits = map_search(&directory.pieces, shape); i < hits; i++) {
        const struct piece *piece = map_hit(&directory.pieces, i);
        size_t bytes = shape_common_bytes(&piece->entry.shape, shape);
        bool away = !(piece->value & (SPACE_HOST | FETCHING));
        if (away) sources |= (uint32_t)piece->value;
        for (int place = 0; place < places; place++) {
            bool holds = piece->value >> place & 1;
            if (away && !holds) needs[place].remote += bytes;
            if (place == WEFT_HOST) {
                needs[place].missing = needs[place].remote;
            } else if (holds) {
                needs[place].missing -= bytes;
            }
        }
    }
    return sources;
}

size_t directory_effort(void)
{
    return directory.pieces.index.effort;
}

bool directory_has_lost(void)
{
    return load_relaxed(&published.has_lost);
}

bool directory_list(shape_vector *shapes)
{
    if (!vector_reserve(shapes, shapes->count + map_count(&directory.pieces) + directory.downloads.all.count))
        return false;
    for (size_t i = 0; i < map_count(&directory.pieces); i++)
        vector_push_reserved(shapes, map_piece(&directory.pieces, i)->entry.shape);
    for (size_t i = 0; i < directory.downloads.all.count; i++)
        vector_push_reserved(shapes, directory.downloads.all.at[i]->shape);
    return true;
}

bool directory_ignores(const struct shape *shape)
{
    return summary_excludes(&published.summary, shape);
}

/* A rebuild takes a few steps for each piece, so it waits for more false alarms than there are pieces. */
void directory_review(const struct shape *shape)
{
    enum { FEWEST_ALARMS = 16, ALARMS_PER_PIECE = 4 };
    if (directory_ignores(shape) || map_search(&directory.pieces, shape) ||
        ++directory.false_alarms < FEWEST_ALARMS + ALARMS_PER_PIECE * map_count(&directory.pieces))
        return;
    directory.false_alarms = 0;
    if (directory_list(&directory.listed))
        summary_reset(&published.summary, directory.listed.at, directory.listed.count);
    vector_free(&directory.listed);
}

static struct download *download_over(const struct shape *shape)
{
    return index_search(&directory.downloads, shape)
               ? container_of(directory.downloads.hits.at[0], struct download, entry)
               : NULL;
}

static enum fetch fetch_piece(struct piece *piece)
{
    if (download_over(&piece->entry.shape)) return FETCH_LATER;
    struct download *download = calloc(1, sizeof *download);
    if (!download) return FETCH_NO_MEMORY;
    download->entry.shape = piece->entry.shape;
    if (!index_insert(&directory.downloads, &download->entry)) {
        free(download);
        return FETCH_NO_MEMORY;
    }
    int device = download->device = __builtin_ctzll(piece->value) - 1;
    piece->value |= FETCHING;
    if (directory_wants_download(device)) {
        directory.wanted[device].last->next_wanted = download;
    } else {
        store_relaxed(&directory.wanted[device].first, download);
    }
    directory.wanted[device].last = download;
    directory.wake(device);
    return FETCH_DONE;
}

static enum fetch fetch_where(const struct shape *shape, uintptr_t any, uintptr_t none)
{
    none |= SPACE_HOST | FETCHING;
    if (!some_piece(shape, any, none)) return FETCH_DONE;
    if (!map_carve(&directory.pieces, shape)) return FETCH_NO_MEMORY;
    enum fetch worst = FETCH_DONE;
    for (size_t i = 0; i < directory.pieces.carved.count; i++) {
        struct piece *piece = directory.pieces.carved.at[i];
        if ((any && !(piece->value & any)) || (piece->value & none)) continue;
        enum fetch result = fetch_piece(piece);
        if (result > worst) worst = result;
    }
    return worst;
}

enum fetch directory_fetch(const struct shape *shape, uint32_t space)
{
    return fetch_where(shape, 0, space);
}

enum fetch directory_rescue(const struct shape *shape, uint32_t space)
{
    return fetch_where(shape, space, 0);
}

struct download *directory_blocker(const struct shape *shape, uint32_t space)
{
    if (directory.downloads.all.count == 0) return NULL;
    for (size_t i = 0, hits = index_search(&directory.downloads, shape); i < hits; i++) {
        struct download *download = container_of(directory.downloads.hits.at[i], struct download, entry);
        if (space == SPACE_HOST || some_piece(&download->entry.shape, 0, space)) return download;
    }
    return NULL;
}

static bool has_all(const struct shape *shape, uint32_t space)
{
    if (map_search(&directory.pieces, shape) != 1) return false;
    const struct piece *piece = map_hit(&directory.pieces, 0);
    return (piece->value & space) && shape_contains(&piece->entry.shape, shape);
}

bool directory_share(const struct shape *shape, uint32_t space, shape_vector *missing)
{
    struct shape_map *pieces = &directory.pieces;
    if (has_all(shape, space)) return true;
    summary_add(&published.summary, shape);
    if (!map_cover(pieces, shape, SPACE_HOST) ||
        !vector_reserve(missing, missing->count + pieces->carved.count))
        return false;

    size_t before = missing->count;
    uintptr_t common = pieces->carved.at[0]->value | space;
    struct scope *owner = pieces->carved.at[0]->owner;
    for (size_t i = 0; i < pieces->carved.count; i++) {
        struct piece *piece = pieces->carved.at[i];
        assert(piece->value & (space | SPACE_HOST));
        if (!(piece->value & space)) vector_push_reserved(missing, piece->entry.shape);
        piece->value |= space;
        if (piece->value != common || (!(common & SPACE_HOST) && piece->owner != owner)) common = FETCHING;
    }
    if (missing->count - before == pieces->carved.count) {
        missing->count = before;
        vector_push_reserved(missing, *shape);
    }
    /* Joining what has become alike is only an economy, so it may fail. */
    if (pieces->carved.count < 2 || (common & FETCHING)) return true;
    struct piece *joined = map_assign(pieces, shape, common);
    if (joined) joined->owner = owner;
    return true;
}

bool directory_write(const struct shape *shape, uint32_t spaces, struct scope *owner)
{
    if (spaces == SPACE_HOST) return map_erase(&directory.pieces, shape);
    summary_add(&published.summary, shape);
    struct piece *piece = map_assign(&directory.pieces, shape, spaces);
    if (piece) piece->owner = owner;
    return piece != NULL;
}

void directory_bequeath(const struct scope *scope, struct scope *heir)
{
    for (size_t i = 0; i < map_count(&scope->footprint); i++) {
        size_t hits = map_search(&directory.pieces, &map_piece(&scope->footprint, i)->entry.shape);
        while (hits--) {
            struct piece *piece = map_hit(&directory.pieces, hits);
            if (piece->owner == scope) piece->owner = heir;
        }
    }
}

static void piece_drop(struct piece *piece, uint32_t spaces)
{
    piece->value &= ~(uintptr_t)(spaces & DEVICE_SPACES);
    if (piece->value == SPACE_HOST) map_remove(&directory.pieces, piece);
}

static void drop_where(const struct shape *shape, uint32_t spaces, uintptr_t any)
{
    struct shape_map *pieces = &directory.pieces;
    bool exact = map_carve(pieces, shape);
    /* Dropping more than was asked is safe. */
    for (size_t i = 0, count = exact ? pieces->carved.count : map_search(pieces, shape); i < count; i++) {
        struct piece *piece = exact ? pieces->carved.at[i] : map_hit(pieces, i);
        if (piece->value & any) piece_drop(piece, spaces);
    }
}

void directory_drop(const struct shape *shape, uint32_t spaces)
{
    drop_where(shape, spaces, SPACE_HOST);
}

void directory_evict(const struct shape *shape, uint32_t space)
{
    drop_where(shape, space, SPACE_HOST | FETCHING);
}

/* As piece_drop, but these may be the only copies. */
static void piece_lose(struct piece *piece, uint32_t spaces, const struct failure *cause)
{
    if (piece->value & ~(uintptr_t)spaces) {
        piece_drop(piece, spaces);
        return;
    }
    store_relaxed(&published.has_lost, true);
    failure_lose(piece->owner, &piece->entry.shape, cause);
    map_remove(&directory.pieces, piece);
}

void directory_abandon(const struct shape *shape)
{
    error_describe(OUT_OF_MEMORY ", so some results could not be brought back from a device");
    struct failure *cause = failure_create_loss(WEFT_ENOMEM);
    for (size_t i = 0, hits = map_search(&directory.pieces, shape); i < hits; i++)
        piece_lose(map_hit(&directory.pieces, i), DEVICE_SPACES, cause);
    free(cause);
}

bool directory_wants_download(int device)
{
    return load_relaxed(&directory.wanted[device].first) != NULL;
}

struct download *directory_next_download(int device)
{
    struct download *download = load_relaxed(&directory.wanted[device].first);
    if (download) store_relaxed(&directory.wanted[device].first, download->next_wanted);
    return download;
}

static void download_end(struct download *download, uintptr_t gained, struct task_list *ready)
{
    for (size_t i = 0, hits = map_search(&directory.pieces, &download->entry.shape); i < hits; i++) {
        struct piece *piece = map_hit(&directory.pieces, i);
        if (!(piece->value & FETCHING)) continue;
        piece->value = (piece->value & ~FETCHING) | gained;
        piece_drop(piece, 0);
    }
    for (struct task *task; (task = task_list_take(&download->parked));) task_list_append(ready, task);
    index_remove(&directory.downloads, &download->entry);
    free(download);
}

void directory_land(struct download *download, struct task_list *ready)
{
    download_end(download, SPACE_HOST, ready);
}

void directory_lose(int device, struct task_list *ready)
{
    store_relaxed(&directory.wanted[device].first, NULL);
    for (size_t i = directory.downloads.all.count; i-- > 0;) {
        struct download *download = container_of(directory.downloads.all.at[i], struct download, entry);
        if (download->device == device) download_end(download, 0, ready);
    }
    struct failure *cause = failure_create_loss(WEFT_EDEVICE);
    for (size_t i = map_count(&directory.pieces); i-- > 0;)
        piece_lose(map_piece(&directory.pieces, i), WEFT_PLACE_DEVICE(device), cause);
    free(cause);
}
