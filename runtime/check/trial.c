#include "runtime/check/trial.h"

#include <stdio.h>

/* As integers and floats of any width, these are huge and finite, and of opposite signs. */
static const unsigned char fillings[] = {0x5A, 0xDA};

enum { CONFIRMATIONS = 16 };

/* The bytes below `limit` that the task may not read get `filling`. */
struct attempt {
    unsigned char *image;
    unsigned char filling;
    size_t limit;
};

#define FOR_EACH_USE(at, end, stage) \
    for (size_t at = 0, end; (at) < (stage)->size && ((end) = stage_run_end(stage, at), true); (at) = (end))

/* An output and the surroundings differ, so that a copy from one to the other shows. */
static unsigned char filling_for(unsigned char filling, unsigned uses)
{
    return filling ^ !uses;
}

static bool attempt_run(struct trial *trial, const struct attempt *attempt)
{
    const struct stage *stage = trial->stage;
    FOR_EACH_USE (at, end, stage) {
        size_t real =
            stage->images[IMAGE_USES][at] & USE_READ ? at : size_min(size_max(attempt->limit, at), end);
        memset(attempt->image + at, filling_for(attempt->filling, stage->images[IMAGE_USES][at]), real - at);
        memcpy(attempt->image + real, stage->images[IMAGE_INPUT] + real, end - real);
    }
    return trial->run(trial, attempt->image);
}

/* For an attempt that fills all or nothing. */
static bool find_stray_write(const struct stage *stage, const struct attempt *attempt,
                             struct finding *finding)
{
    const unsigned char *image = attempt->image;
    FOR_EACH_USE (at, end, stage) {
        unsigned uses = stage->images[IMAGE_USES][at];
        if (uses & USE_WRITE) continue;
        size_t same = uses || !attempt->limit
                          ? bytes_mismatch(image + at, stage->images[IMAGE_INPUT] + at, end - at)
                      : image[at] != filling_for(attempt->filling, uses)
                          ? 0
                          : 1 + bytes_mismatch(image + at, image + at + 1, end - at - 1);
        if (at + same == end) continue;
        snprintf(finding->text, sizeof finding->text, "writes %s: %s",
                 uses ? "to an input" : "outside its regions", stage_place(stage, at + same).text);
        return true;
    }
    return false;
}

/* What neither run has touched is no result. In a struct, that goes bit by bit. */
static bool byte_differs(const struct stage *stage, const struct attempt *attempt, size_t at)
{
    unsigned uses = stage->images[IMAGE_USES][at], input = stage->images[IMAGE_INPUT][at];
    unsigned first = stage->images[IMAGE_RESULT][at], again = attempt->image[at];
    if (uses & USE_READ || at >= attempt->limit) return first != again;
    unsigned touched = (first ^ input) | (again ^ attempt->filling);
    return uses & USE_STRUCT ? (first ^ again) & touched : first != again && touched;
}

static bool attempt_differs(struct trial *trial, const struct attempt *attempt)
{
    const struct stage *stage = trial->stage;
    if (!attempt_run(trial, attempt)) return true;
    FOR_EACH_USE (at, end, stage) {
        if ((stage->images[IMAGE_USES][at] & (USE_WRITE | USE_LOOSE)) != USE_WRITE) continue;
        for (size_t i = at + bytes_mismatch(attempt->image + at, stage->images[IMAGE_RESULT] + at, end - at);
             i < end; i++)
            if (byte_differs(stage, attempt, i)) return true;
    }
    return false;
}

static bool differs_with_limit(struct trial *trial, struct attempt attempt, size_t limit)
{
    attempt.limit = limit;
    return attempt_differs(trial, &attempt);
}

/* A version may have results that vary by themselves. So the byte counts only if the results follow it
 * through an irregular series of runs with and without it. */
static void find_stray_read(struct trial *trial, const struct attempt *attempt, struct finding *finding)
{
    size_t harmless = 0, harmful = attempt->limit;
    if (differs_with_limit(trial, *attempt, harmless)) return;
    while (harmful - harmless > 1) {
        size_t middle = harmless + (harmful - harmless) / 2;
        *(differs_with_limit(trial, *attempt, middle) ? &harmful : &harmless) = middle;
    }
    for (unsigned i = 0; i < CONFIRMATIONS; i++) {
        bool with = __builtin_parity(i);
        if (differs_with_limit(trial, *attempt, with ? harmful : harmless) != with) return;
    }
    snprintf(finding->text, sizeof finding->text, "reads %s: %s",
             trial->stage->images[IMAGE_USES][harmless] ? "an output before writing it"
                                                        : "outside its regions",
             stage_place(trial->stage, harmless).text);
}

static bool is_untouched(const struct stage *stage, size_t at, size_t bytes)
{
    for (size_t i = at; i < at + bytes; i++)
        if (stage->images[IMAGE_FIRST_TRY][i] != fillings[0] ||
            stage->images[IMAGE_SECOND_TRY][i] != fillings[1])
            return false;
    return true;
}

/* Only whole elements count, since padding cannot be told from a field. */
static void find_unwritten(const struct stage *stage, size_t index, struct finding *finding)
{
    const struct operand *operand = &stage->watch->operands[index];
    if (!operand_is_direct(operand) || operand->item.tag.mode != WEFT_OUT) return;
    struct shape box = stage_box(stage, index);
    size_t count = 0, first = 0, size = operand->item.size;
    FOR_EACH_RUN (run, &box)
        for (size_t at = run; at < run + box.run; at += size)
            if (is_untouched(stage, at, size) && count++ == 0) first = at;
    if (count)
        snprintf(finding->text, sizeof finding->text, "leaves %zu element%s of an output unwritten, from %s",
                 count, count == 1 ? "" : "s", operand_place(operand, (ptrdiff_t)(first - box.base)).text);
}

bool trial_hold(struct trial *trial, struct finding *finding)
{
    const struct stage *stage = trial->stage;
    struct attempt attempt = {.image = stage->images[IMAGE_RESULT]};
    finding->text[0] = '\0';
    finding->inconclusive = false;
    if (!attempt_run(trial, &attempt)) return false;
    if (find_stray_write(stage, &attempt, finding)) return true;
    for (size_t i = 0; i < array_length(fillings); i++) {
        attempt = (struct attempt){stage->images[IMAGE_FIRST_TRY + i], fillings[i], stage->size};
        if (attempt_differs(trial, &attempt)) {
            find_stray_read(trial, &attempt, finding);
            finding->inconclusive = !finding->text[0];
            return true;
        }
        if (find_stray_write(stage, &attempt, finding)) return true;
    }
    for (size_t i = 0; !finding->text[0] && i < stage->watch->count; i++) find_unwritten(stage, i, finding);
    return true;
}
