#include "runtime/check/stage.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* An image keeps addresses modulo ALIGNMENT. A fence is a multiple of any page size. */
enum { ALIGNMENT = 4096, LEAST_MARGIN = 4096, MOST_MARGIN = 65536, FENCE = 1 << 20 };

/* Enough for one more row or plane, and for twice the count of a small access. */
static size_t margin_of(const struct shape *box)
{
    size_t pitch = box->planes > 1 ? box->plane_pitch + box->row_pitch : box->rows > 1 ? box->row_pitch : 0;
    return size_min(size_max(box->run, LEAST_MARGIN), MOST_MARGIN) + size_min(pitch, LARGEST_STAGE);
}

/* Keeps the blocks apart from each other. */
static void add_block(struct stage *stage, const struct shape *box)
{
    size_t margin = margin_of(box);
    struct block block = {.start = box->base - size_min(margin, box->base), .end = shape_end(box) + margin};
    for (size_t i = stage->block_count; i-- > 0;) {
        struct block *other = &stage->blocks[i];
        if (other->start > block.end || block.start > other->end) continue;
        block.start = size_min(block.start, other->start);
        block.end = size_max(block.end, other->end);
        *other = stage->blocks[--stage->block_count];
    }
    stage->blocks[stage->block_count++] = block;
}

/* Returns its offset. A size past the limit stays past it. */
static size_t add_bytes(struct stage *stage, uintptr_t like, size_t bytes)
{
    size_t offset = stage->size + like % ALIGNMENT;
    stage->size = size_align(offset + size_min(bytes, LARGEST_STAGE + 1), ALIGNMENT);
    return offset;
}

static bool is_private(const struct operand *operand)
{
    return operand_is_workspace(operand) ||
           (operand_has_bytes(operand) && operand->item.tag.mode == WEFT_REDUCE && !operand->item.tag.after);
}

bool stage_plan(struct stage *stage, const struct watch *watch)
{
    *stage = (struct stage){.watch = watch};
    if (watch->count > MOST_STAGED_OPERANDS) return false;
    FOR_EACH_OPERAND (operand, watch) {
        if (!operand_is_direct(operand)) continue;
        struct shape box = operand_box(operand);
        add_block(stage, &box);
    }
    for (struct block *block = stage->blocks; block != stage->blocks + stage->block_count; block++) {
        block->offset = add_bytes(stage, block->start, block->end - block->start);
        for (size_t i = 0; i < watch->count; i++) {
            uintptr_t base = watch->operands[i].shape.base;
            if (operand_is_direct(&watch->operands[i]) && base >= block->start && base < block->end)
                stage->offsets[i] = block->offset + base - block->start;
        }
    }
    for (size_t i = 0; i < watch->count; i++) {
        if (!is_private(&watch->operands[i])) continue;
        struct shape box = operand_box(&watch->operands[i]);
        size_t margin = size_align(margin_of(&box), ALIGNMENT);
        stage->offsets[i] = add_bytes(stage, 0, box.run + 2 * margin) + margin;
    }
    return stage->size <= LARGEST_STAGE;
}

struct shape stage_box(const struct stage *stage, size_t index)
{
    struct shape box = operand_box(&stage->watch->operands[index]);
    box.base = stage->offsets[index];
    return box;
}

static void mark(struct stage *stage, size_t from, size_t to, unsigned char uses)
{
    unsigned char *bytes = stage->images[IMAGE_USES];
    for (size_t i = from; i < to; i++) bytes[i] |= uses;
}

static unsigned char uses_of(const struct operand *operand)
{
    if (operand_is_workspace(operand)) return USE_READ | USE_WRITE | USE_LOOSE;
    if (!operand_writes(operand)) return USE_READ;
    if (operand->item.tag.after) return USE_READ | USE_WRITE | USE_LOOSE;
    return USE_WRITE | (operand->item.tag.mode == WEFT_OUT ? 0 : USE_READ) |
           (operand_is_scalar(operand) ? 0 : USE_STRUCT);
}

/* A weft_after declares its bytes too, but only those that happen to be near are on the stage. */
static void mark_after(struct stage *stage, const struct operand *operand)
{
    for (const struct block *block = stage->blocks; block != stage->blocks + stage->block_count; block++) {
        FOR_EACH_RUN (at, &operand->shape) {
            uintptr_t from = size_max(at, block->start), to = size_min(at + operand->shape.run, block->end);
            if (from < to)
                mark(stage, block->offset + from - block->start, block->offset + to - block->start,
                     uses_of(operand));
        }
    }
}

static void mark_operand(struct stage *stage, size_t index)
{
    const struct operand *operand = &stage->watch->operands[index];
    if (operand_has_bytes(operand) && operand->item.tag.after) mark_after(stage, operand);
    if (!stage->offsets[index]) return;
    struct shape box = stage_box(stage, index);
    FOR_EACH_RUN (at, &box) mark(stage, at, at + box.run, uses_of(operand));
    if (!is_private(operand) || operand_is_workspace(operand)) return;
    const weft_reducer *op = operand->item.as.reduce.op;
    for (size_t at = 0; op->identity && at < box.run; at += op->size)
        memcpy(stage->images[IMAGE_INPUT] + box.base + at, op->identity, op->size);
}

/* The surroundings may be unmapped, or a sanitizer's red zone, so the operating system reads them. */
static bool capture(const struct block *block, unsigned char *image)
{
    bool any = false;
    for (uintptr_t at = block->start; at < block->end;) {
        struct iovec from = {(void *)at, block->end - at},
                     to = {image + block->offset + (at - block->start), from.iov_len};
        long got = syscall(SYS_process_vm_readv, syscall(SYS_getpid), &to, 1, &from, 1, 0);
        any |= got > 0;
        at = got > 0 ? at + (size_t)got : size_align(at + 1, ALIGNMENT);
    }
    return any;
}

static size_t image_stride(const struct stage *stage)
{
    return size_align(stage->size, FENCE) + FENCE;
}

/* Nothing is mapped right around an image, so that a wild access does not reach the next. */
bool stage_open(struct stage *stage)
{
    unsigned char *all = mmap(NULL, FENCE + IMAGES * image_stride(stage), PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (all == MAP_FAILED) return false;
    bool ok = true;
    for (int i = 0; i < IMAGES; i++) {
        stage->images[i] = all + FENCE + (size_t)i * image_stride(stage);
        ok &= mprotect(stage->images[i], stage->size, PROT_READ | PROT_WRITE) == 0;
        madvise(stage->images[i], stage->size, MADV_HUGEPAGE);
    }
    for (size_t i = 0; ok && i < stage->block_count; i++)
        ok = capture(&stage->blocks[i], stage->images[IMAGE_INPUT]);
    for (size_t i = 0; ok && i < stage->watch->count; i++) mark_operand(stage, i);
    int error = errno;
    if (!ok) stage_close(stage);
    errno = error;
    return ok;
}

void stage_close(struct stage *stage)
{
    munmap(stage->images[0] - FENCE, FENCE + IMAGES * image_stride(stage));
}

static bool is_zero(const unsigned char *bytes, size_t count)
{
    return bytes[0] == 0 && bytes_mismatch(bytes, bytes + 1, count - 1) == count - 1;
}

/* madvise fails on a range with a hole. An address that is given to mmap is used if it is free. */
static void fill_holes(const struct block *block)
{
    size_t page = (size_t)getpagesize();
    uintptr_t first = block->start / page * page;
    if (madvise((void *)first, block->end - first, MADV_NORMAL) == 0) return;
    for (uintptr_t at = first; at < block->end; at += page) {
        void *got = mmap((void *)at, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (got != MAP_FAILED && got != (void *)at) munmap(got, page);
    }
}

/* RDMA libraries mark the pages that they register MADV_DONTFORK. */
void stage_restore_unforked(const struct stage *stage)
{
    unsigned char *here = stage->images[IMAGE_SECOND_TRY];
    for (const struct block *block = stage->blocks; block != stage->blocks + stage->block_count; block++) {
        fill_holes(block);
        memset(here + block->offset, 0, block->end - block->start);
        capture(block, here);
        for (uintptr_t at = block->start, end; at < block->end; at = end) {
            end = size_min(size_align(at + 1, ALIGNMENT), block->end);
            size_t offset = block->offset + at - block->start;
            const unsigned char *input = stage->images[IMAGE_INPUT] + offset;
            if (!is_zero(here + offset, end - at) || is_zero(input, end - at)) continue;
            struct iovec from = {(void *)input, end - at}, to = {(void *)at, end - at};
            syscall(SYS_process_vm_readv, syscall(SYS_getpid), &to, 1, &from, 1, 0);
        }
    }
}

size_t stage_run_end(const struct stage *stage, size_t at)
{
    const unsigned char *uses = stage->images[IMAGE_USES] + at;
    return at + 1 + bytes_mismatch(uses, uses + 1, stage->size - at - 1);
}

struct phrase stage_place(const struct stage *stage, size_t offset)
{
    size_t nearest = 0, least = SIZE_MAX;
    for (size_t i = 0; i < stage->watch->count; i++) {
        if (!stage->offsets[i]) continue;
        size_t distance =
            operand_distance(&stage->watch->operands[i], (ptrdiff_t)(offset - stage->offsets[i]));
        if (distance >= least) continue;
        least = distance;
        nearest = i;
    }
    return operand_place(&stage->watch->operands[nearest], (ptrdiff_t)(offset - stage->offsets[nearest]));
}
