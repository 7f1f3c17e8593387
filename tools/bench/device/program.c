#include "device/program.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

const struct kernel_facts kernel_facts[KERNEL_COUNT] = {
    [BUMP] = {"bump", 0, false},   [REFINE] = {"refine", 1, true},  [UPDATE] = {"update", 2, false},
    [SOLVE] = {"solve", 1, false}, [FACTOR] = {"factor", 0, false}, [RELAX] = {"relax", 3, true},
};

static void *list_grow(void *list, size_t count, size_t size)
{
    if (count & (count - 1)) return list;
    list = reallocarray(list, count ? 2 * count : 1, size);
    if (!list) err(1, "reallocarray");
    return list;
}

static void blocks_add(struct program *p, size_t blocks, size_t floats)
{
    for (; blocks--; p->floats += floats) {
        p->blocks = list_grow(p->blocks, p->block_count, sizeof *p->blocks);
        p->blocks[p->block_count++] = (struct block){p->floats, floats};
    }
}

static void call_add(struct program *p, struct call call)
{
    p->calls = list_grow(p->calls, p->call_count, sizeof *p->calls);
    p->calls[p->call_count++] = call;
}

static void chain_create(struct program *p, const size_t *size)
{
    blocks_add(p, 1, 16);
    for (size_t i = 0; i < size[0]; i++) call_add(p, (struct call){BUMP, 1, {0}, {1, 1}});
}

static void recorded_chain_create(struct program *p, const size_t *size)
{
    p->period = size[0];
    chain_create(p, &(size_t){size[0] * size[1]});
}

static void stream_create(struct program *p, const size_t *size)
{
    size_t blocks = size[0], floats = size[1] * 1024 / sizeof(float);
    blocks_add(p, 2 * blocks, floats);
    for (size_t i = 0; i < blocks; i++)
        call_add(p, (struct call){REFINE, (int)size[2], {i, blocks + i}, {floats, 1}});
}

static void update_add(struct program *p, size_t order, size_t a, size_t b, size_t c)
{
    call_add(p, (struct call){UPDATE, (int)order, {a, b, c}, {order, order}});
}

static void matmul_create(struct program *p, const size_t *size)
{
    size_t n = size[0], order = size[1];
    blocks_add(p, 3 * n * n, order * order);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            for (size_t k = 0; k < n; k++)
                update_add(p, order, i * n + k, (n + j) * n + k, (2 * n + i) * n + j);
}

static size_t lower(size_t i, size_t j)
{
    return i * (i + 1) / 2 + j;
}

static void cholesky_create(struct program *p, const size_t *size)
{
    size_t n = size[0], order = p->diagonal_order = size[1];
    blocks_add(p, lower(n, 0), order * order);
    for (size_t k = 0; k < n; k++) {
        call_add(p, (struct call){FACTOR, (int)order, {lower(k, k)}, {1, 1}});
        for (size_t i = k + 1; i < n; i++)
            call_add(p, (struct call){SOLVE, (int)order, {lower(k, k), lower(i, k)}, {order, 1}});
        for (size_t j = k + 1; j < n; j++)
            for (size_t i = j; i < n; i++) update_add(p, order, lower(i, k), lower(j, k), lower(i, j));
    }
}

/* Two grids, each with a fixed row above its bands and another below. */
static void stencil_create(struct program *p, const size_t *size)
{
    size_t bands = size[0], rows = size[1], width = size[2];
    for (int grid = 0; grid < 2; grid++) {
        blocks_add(p, 1, width);
        blocks_add(p, bands, rows * width);
        blocks_add(p, 1, width);
    }
    for (size_t step = 0; step < size[3]; step++) {
        for (size_t band = 1; band <= bands; band++) {
            size_t from = step % 2 * (bands + 2) + band, to = (1 - step % 2) * (bands + 2) + band;
            int last_row_at = (int)(p->blocks[from - 1].count - width);
            call_add(p, (struct call){RELAX, last_row_at, {from - 1, from, from + 1, to}, {width, rows}});
        }
    }
}

struct program program_create(char *const *words, int count)
{
    static const struct {
        const char *name;
        int sizes;
        void (*create)(struct program *p, const size_t *size);
    } cases[] = {{"chain", 1, chain_create},       {"recorded-chain", 2, recorded_chain_create},
                 {"stream", 3, stream_create},     {"matmul", 2, matmul_create},
                 {"cholesky", 2, cholesky_create}, {"stencil", 4, stencil_create}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (count != 1 + cases[i].sizes || strcmp(words[0], cases[i].name) != 0) continue;
        size_t size[4];
        for (int j = 1; j < count; j++) size[j - 1] = (size_t)integer_parse(words[j], "a size", 1, 1 << 20);
        struct program program = {0};
        cases[i].create(&program, size);
        return program;
    }
    errx(2, "usage: THREADS SECONDS CASE, where CASE is one of: chain LAUNCHES, recorded-chain LAUNCHES "
            "TIMES, stream BLOCKS KIB ROUNDS, "
            "matmul TILES ORDER, cholesky TILES ORDER, stencil BANDS ROWS WIDTH STEPS");
}

void program_fill(const struct program *p)
{
    for (size_t i = 0; i < p->floats; i++) p->data[i] = (float)(i * 2654435761U % 1024) / 1024;
    /* A heavy diagonal makes the matrix positive definite. */
    size_t order = p->diagonal_order;
    for (size_t k = 0; order && lower(k, k) < p->block_count; k++)
        for (size_t i = 0; i < order; i++)
            p->data[p->blocks[lower(k, k)].first + i * (order + 1)] += (float)(p->block_count * order);
}

void program_free(struct program *p)
{
    free(p->blocks);
    free(p->calls);
}

void kernels_build(cl_context context, cl_device_id device, cl_kernel kernels[KERNEL_COUNT])
{
    cl_int code;
    cl_program program = program_build(context, device, KERNELS_PATH);
    for (int i = 0; i < KERNEL_COUNT; i++) {
        kernels[i] = clCreateKernel(program, kernel_facts[i].name, &code);
        opencl_require(code, "clCreateKernel");
    }
    clReleaseProgram(program);
}
