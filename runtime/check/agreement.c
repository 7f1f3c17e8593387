#include "runtime/check/agreement.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* Rounding can flip a comparison or a conversion, and so change a few integers by any amount. */
enum { FLIPS_ONE_IN = 20 };

/* What a task's floating-point inputs say of the errors to expect. */
struct rounding {
    double epsilon; /* of the least precise; 0 if it has none */
    double largest;
    size_t count;
};

static bool is_float(const struct operand *operand)
{
    return operand->item.tag.type == WEFT_TYPE_FLOAT && operand->item.size <= sizeof(double);
}

static long double element_at(const struct operand *operand, const unsigned char *place)
{
    size_t size = size_min(operand->item.size, sizeof(uint64_t)), spare = 8 * (sizeof(uint64_t) - size);
    union {
        uint64_t bits;
        float single;
        double twice;
    } element = {0};
    memcpy(&element, place, size);
    if (is_float(operand)) return size == sizeof(float) ? element.single : element.twice;
    if (operand->item.tag.type == WEFT_TYPE_UNSIGNED) return (long double)element.bits;
    return (long double)((int64_t)(element.bits << spare) >> spare);
}

static double largest_in(const struct stage *stage, size_t index, const unsigned char *image)
{
    const struct operand *operand = &stage->watch->operands[index];
    struct shape box = stage_box(stage, index);
    double largest = 0;
    FOR_EACH_RUN (run, &box) {
        for (size_t at = run; at < run + box.run; at += operand->item.size) {
            double size = fabs((double)element_at(operand, image + at));
            if (size > largest && isfinite(size)) largest = size;
        }
    }
    return largest;
}

/* A struct may hold floats, for all that is known. */
static struct rounding rounding_of(const struct stage *stage)
{
    struct rounding rounding = {0};
    for (size_t i = 0; i < stage->watch->count; i++) {
        const struct operand *operand = &stage->watch->operands[i];
        const weft_item *item = &operand->item;
        bool opaque = item->tag.type == WEFT_TYPE_OTHER && item->size >= sizeof(float);
        if (operand_is_workspace(operand) || (!is_float(operand) && !opaque)) continue;
        rounding.epsilon =
            fmax(rounding.epsilon, opaque || item->size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON);
        if (!stage->offsets[i] || item->tag.mode == WEFT_OUT) continue;
        rounding.count += shape_bytes(&operand->shape) / item->size;
        if (!opaque)
            rounding.largest = fmax(rounding.largest, largest_in(stage, i, stage->images[IMAGE_INPUT]));
    }
    return rounding;
}

/* Half the digits of the largest result may go, and what a sum of its share of the inputs can lose. */
static double tolerance_of(const struct rounding *rounding, size_t count, double largest)
{
    double terms = 1 + (double)rounding->count / (double)count;
    return sqrt(rounding->epsilon) * largest +
           4 * rounding->epsilon * terms * fmax(largest, rounding->largest);
}

static bool operand_agrees(const struct stage *stage, size_t index, const unsigned char *const images[2],
                           const struct rounding *rounding, struct finding *finding)
{
    const struct operand *operand = &stage->watch->operands[index];
    struct shape box = stage_box(stage, index);
    size_t size = operand->item.size, count = shape_bytes(&box) / size, apart = 0, first = 0;
    bool rounded = !is_float(operand) && rounding->epsilon > 0;
    double tolerance = -1;
    FOR_EACH_RUN (run, &box) {
        for (size_t at = run + bytes_mismatch(images[0] + run, images[1] + run, box.run) / size * size;
             at < run + box.run; at += size) {
            if (tolerance < 0)
                tolerance = rounded + tolerance_of(rounding, count,
                                                   fmin(largest_in(stage, index, images[0]),
                                                        largest_in(stage, index, images[1])));
            long double a = element_at(operand, images[0] + at), b = element_at(operand, images[1] + at);
            bool close = a == b || (!isfinite(a) && !isfinite(b)) || fabsl(a - b) <= tolerance ||
                         (is_float(operand) && fabsl(a - b) < (size == sizeof(float) ? FLT_MIN : DBL_MIN));
            if (!close && apart++ == 0) first = at;
        }
    }
    if (apart <= (rounded ? 1 + count / FLIPS_ONE_IN : 0)) return true;
    int digits = !is_float(operand) ? 20 : size == sizeof(float) ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    snprintf(finding->text, sizeof finding->text, "%.*Lg and %.*Lg in %s; %zu of %zu differ", digits,
             element_at(operand, images[0] + first), digits, element_at(operand, images[1] + first),
             operand_place(operand, (ptrdiff_t)(first - box.base)).text, apart, count);
    return false;
}

bool agreement_holds(const struct stage *stage, const unsigned char *a, const unsigned char *b,
                     struct finding *finding)
{
    struct rounding rounding = rounding_of(stage);
    for (size_t i = 0; i < stage->watch->count; i++) {
        const struct operand *operand = &stage->watch->operands[i];
        if (stage->offsets[i] && operand_writes(operand) && operand_is_scalar(operand) &&
            !operand_agrees(stage, i, (const unsigned char *const[]){a, b}, &rounding, finding))
            return false;
    }
    return true;
}

bool agreement_is_complete(const struct stage *stage, const unsigned char *a, const unsigned char *b)
{
    for (size_t i = 0; i < stage->watch->count; i++) {
        const struct operand *operand = &stage->watch->operands[i];
        if (!stage->offsets[i] || !operand_writes(operand) || operand_is_scalar(operand)) continue;
        struct shape box = stage_box(stage, i);
        FOR_EACH_RUN (run, &box)
            if (memcmp(a + run, b + run, box.run) != 0) return false;
    }
    return true;
}
