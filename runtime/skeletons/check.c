/* Whether the operands of a skeleton fit together. */
#include "run.h"
#include "runtime/arrays/spread.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool run_refuse(struct run *run, int status, const char *format, ...)
{
    const weft_pass_ *pass = run->pass;
    char cause[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    bool has_total = pass->shape == WEFT_TOTAL_ && run->arguments[0];
    weft_item total = run_access(run->arguments[0], pass->op.size, 1, WEFT_OUT);
    run_note(run, weft_refuse(&total, has_total, status, "%s at %s:%ld was refused: %s", pass->name,
                              pass->file, pass->line, cause));
    return false;
}

bool run_writes(const struct run *run, const weft_array *array)
{
    for (size_t i = 0; i < run->pass->count; i++)
        if (run->pass->operands[i].form == WEFT_ELEMENT_ && run->pass->operands[i].mode != WEFT_IN &&
            run_array(run, i) == array)
            return true;
    return false;
}

struct extent {
    char text[80];
};

static struct extent extent_of(const size_t size[3], int dimensions)
{
    struct extent extent;
    for (int d = 0, length = 0; d < dimensions; d++)
        length += snprintf(extent.text + length, sizeof extent.text - length, d ? " x %zu" : "%zu", size[d]);
    return extent;
}

static void domain_find(struct run *run)
{
    run->dimensions = 2;
    run->size[2] = 1;
    for (size_t i = run->pass->count; i--;) {
        int form = run->pass->operands[i].form;
        const weft_layout *layout = weft_array_layout(run_array(run, i));
        if (form == WEFT_DOWN_ || form == WEFT_ACROSS_) run->size[form == WEFT_DOWN_] = layout->size[0];
        if (form < WEFT_ELEMENT_) continue;
        run->leader = run_array(run, i);
        run->leader_name = run->pass->operands[i].name;
    }
    if (!run->leader) return;
    run->dimensions = weft_array_layout(run->leader)->dimensions;
    memcpy(run->size, weft_array_layout(run->leader)->size, sizeof run->size);
}

/* An array with an element for each row, or for each column. */
static bool vector_check(struct run *run, const char *name, const weft_layout *layout, int dimension)
{
    if (run->dimensions == 2 && layout->dimensions == 1 && layout->size[0] == run->size[dimension])
        return true;
    return run_refuse(run, WEFT_EINVAL,
                      "'%s' has %s elements, but should have one for each %s of a matrix; the pass has %s",
                      name, extent_of(layout->size, layout->dimensions).text, dimension ? "row" : "column",
                      extent_of(run->size, run->dimensions).text);
}

static bool part_check(struct run *run, const char *name, const weft_array *array)
{
    for (int d = 0; d < 3; d++) {
        size_t own = weft_array_pieces_along(array, d), wanted = weft_array_pieces_along(run->leader, d);
        if (own != wanted)
            return run_refuse(run, WEFT_EINVAL, "along dimension %d, '%s' has %zu pieces, but '%s' has %zu",
                              d, name, own, run->leader_name, wanted);
    }
    return true;
}

static bool shape_check(struct run *run, const char *name, const weft_layout *layout)
{
    const weft_layout *first = weft_array_layout(run->leader);
    if (layout->dimensions != first->dimensions || memcmp(layout->size, first->size, sizeof first->size) != 0)
        return run_refuse(run, WEFT_EINVAL, "the shapes differ: '%s' has %s elements, but '%s' has %s", name,
                          extent_of(layout->size, layout->dimensions).text, run->leader_name,
                          extent_of(first->size, first->dimensions).text);
    if (memcmp(layout->piece, first->piece, sizeof first->piece) == 0) return true;
    return run_refuse(run, WEFT_EINVAL, "'%s' has pieces of %s elements, but '%s' has pieces of %s", name,
                      extent_of(layout->piece, layout->dimensions).text, run->leader_name,
                      extent_of(first->piece, first->dimensions).text);
}

static bool window_check(struct run *run, const weft_operand_ *operand, const weft_array *array)
{
    const weft_layout *layout = weft_array_layout(array);
    if (run_writes(run, array))
        return run_refuse(run, WEFT_EINVAL,
                          "it writes '%s' and also reads its neighbours; use a second array", operand->name);
    if (operand->dimensions != layout->dimensions)
        return run_refuse(run, WEFT_EINVAL, "'%s' is %d-D, but the function's window is %d-D", operand->name,
                          layout->dimensions, operand->dimensions);
    for (int d = 0; d < 3; d++)
        if (operand->radius[d] > layout->halo[d])
            return run_refuse(run, WEFT_EINVAL, "the window needs a halo of %s, but '%s' has .halo = %s",
                              extent_of(operand->radius, layout->dimensions).text, operand->name,
                              extent_of(layout->halo, layout->dimensions).text);
    return true;
}

static bool shift_check(struct run *run, const char *name, const weft_shift_ *shift)
{
    const weft_layout *layout = weft_array_layout(shift->array);
    long d = shift->dimension;
    if (d < 0 || d >= layout->dimensions)
        return run_refuse(run, WEFT_EINVAL, "'%s' has no dimension %ld to be shifted along", name, d);
    if (layout->size[d] % layout->piece[d] == 0) return true;
    return run_refuse(run, WEFT_EINVAL,
                      "a shift needs equal pieces, but '%s' has %zu elements in pieces of %zu", name,
                      layout->size[d], layout->piece[d]);
}

static bool operand_check(struct run *run, size_t i)
{
    const weft_operand_ *operand = &run->pass->operands[i];
    const weft_array *array = run_array(run, i);
    const weft_layout *layout = weft_array_layout(array);
    int form = operand->form;
    if (form == WEFT_BY_ROW_ || form == WEFT_DOWN_) return vector_check(run, operand->name, layout, 1);
    if (form == WEFT_BY_COLUMN_ || form == WEFT_ACROSS_) return vector_check(run, operand->name, layout, 0);
    if (operand->is_shifted && !shift_check(run, operand->name, run->arguments[i])) return false;
    if (form == WEFT_PART_) return part_check(run, operand->name, array);
    if (form < WEFT_ELEMENT_) return true;
    return shape_check(run, operand->name, layout) &&
           (form != WEFT_AROUND_ || window_check(run, operand, array));
}

/* A piece that had to be sent home would leave before the tasks that write it are submitted. */
static bool outputs_check(struct run *run)
{
    const weft_layout *first = NULL;
    for (size_t i = 0; i < run->pass->count; i++) {
        const weft_operand_ *operand = &run->pass->operands[i];
        if (operand->form != WEFT_ELEMENT_ || operand->mode == WEFT_IN) continue;
        const weft_layout *layout = weft_array_layout(run_array(run, i));
        if (!first) first = layout;
        if (layout->spread != first->spread || memcmp(layout->grid, first->grid, sizeof first->grid) != 0)
            return run_refuse(run, WEFT_EINVAL, "'%s' is spread otherwise than another array that it writes",
                              operand->name);
    }
    run->is_everywhere = first && first->spread == WEFT_REPLICATED;
    return true;
}

static bool presence_check(struct run *run, size_t i)
{
    const weft_operand_ *operand = &run->pass->operands[i];
    const weft_array *array = run_array(run, i);
    if (!run->arguments[i] || (operand->is_shifted && !array))
        return run_refuse(run, WEFT_EINVAL, "'%s' is null", operand->name);
    if (!array || weft_array_layout(array)->element == operand->size) return true;
    return run_refuse(run, WEFT_EINVAL, "'%s' has elements of %zu bytes, but its type says %zu",
                      operand->name, weft_array_layout(array)->element, operand->size);
}

bool run_check(struct run *run)
{
    const weft_pass_ *pass = run->pass;
    for (size_t i = 0; i < pass->count; i++)
        if (!presence_check(run, i)) return false;
    domain_find(run);
    for (size_t i = 0; i < pass->count; i++)
        if (!operand_check(run, i)) return false;
    if (pass->dimensions > run->dimensions)
        return run_refuse(run, WEFT_EINVAL, "it asks for index %d of a %d-D array", pass->dimensions - 1,
                          run->dimensions);
    if (pass->shape == WEFT_RUNNING_ && run->dimensions != 1)
        return run_refuse(run, WEFT_EINVAL, "a scan takes 1-D arrays, and '%s' is %d-D", run->leader_name,
                          run->dimensions);
    if (pass->is_neutral && !pass->is_neutral(run->arguments[1]))
        return run_refuse(run, WEFT_EINVAL, "'%s' is no identity: combining it with itself changes it",
                          pass->operands[1].name);
    return outputs_check(run);
}

/* Tasks that would read it are skipped, also on the ranks that have copies. */
static void output_poison(const struct run *run, weft_array *array)
{
    for (size_t number = 0; number < weft_array_pieces(array); number++) {
        struct use use = use_of_number(array, number);
        spread_outdate(array, number);
        if (!use_is_at_home(&use, group.rank)) continue;
        struct box box = piece_box(&use);
        weft_item output = box_item(&box, 3, WEFT_OUT);
        weft_refuse(&output, 1, run->status, "%s", weft_error());
    }
}

void run_poison_outputs(const struct run *run)
{
    for (size_t i = 0; i < run->pass->count; i++) {
        const weft_operand_ *operand = &run->pass->operands[i];
        if (operand->form == WEFT_BY_ROW_ || operand->form == WEFT_BY_COLUMN_ ||
            (operand->form == WEFT_ELEMENT_ && operand->mode != WEFT_IN))
            output_poison(run, run_array(run, i));
    }
}
