#include "runtime/model/curve.h"

#include <math.h>
#include <string.h>

/* About eleven days: sums of many estimates stay far from overflowing. */
static const double LONGEST_NS = 1e15;
/* No kernel is quicker with more data, and a matrix product's exponent is 1.5. */
static const double STEEPEST = 2;

enum { LARGE_COPY = 256 << 10, LONGEST_STREAK = 16 };

unsigned curve_bucket(uint64_t bytes)
{
    unsigned octave = 63U - (unsigned)__builtin_clzll(bytes | 4);
    return 4 * (octave - 2) + (unsigned)(bytes >> (octave - 2));
}

/* The first point whose bucket is not below that of `bytes`. */
static size_t position_of(const struct cost_curve *curve, uint64_t bytes)
{
    size_t low = 0;
    unsigned bucket = curve_bucket(bytes);
    for (size_t high = curve->points.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (curve_bucket(curve->points.at[middle].bytes) < bucket) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

double curve_size_ratio(uint64_t bytes, uint64_t to)
{
    return (double)(bytes ? bytes : 1) / (double)(to ? to : 1);
}

int64_t curve_bound(double ns)
{
    return (int64_t)(ns > LONGEST_NS ? LONGEST_NS : ns > 1 ? ns : 1);
}

static int64_t lower_median(const struct cost_point *point)
{
    int64_t sorted[RECENT_SAMPLES] = {0};
    for (int i = 0; i < point->count; i++) {
        int j = i;
        for (; j > 0 && sorted[j - 1] > point->recent[i]; j--) sorted[j] = sorted[j - 1];
        sorted[j] = point->recent[i];
    }
    return sorted[(point->count - 1) / 2];
}

/* Only a fall of every sample counts, so that a time that swings does not keep losing its evidence. */
static bool has_moved(const struct cost_point *point)
{
    bool fell = true;
    for (int i = 0; i < point->count; i++) fell &= 2 * point->recent[i] < point->anchor_ns;
    return fell || point->ns > 2 * point->anchor_ns;
}

static struct cost_point *curve_point(const struct cost_curve *curve, uint64_t bytes)
{
    size_t at = position_of(curve, bytes);
    bool found = at < curve->points.count && curve_bucket(curve->points.at[at].bytes) == curve_bucket(bytes);
    return found ? &curve->points.at[at] : NULL;
}

struct cost_point *curve_add(struct cost_curve *curve, uint64_t bytes, int64_t ns)
{
    struct cost_point *point = curve_point(curve, bytes);
    if (!point) {
        size_t at = position_of(curve, bytes);
        if (!vector_reserve(&curve->points, curve->points.count + 1)) return NULL;
        memmove(&curve->points.at[at + 1], &curve->points.at[at],
                (curve->points.count++ - at) * sizeof *curve->points.at);
        point = &curve->points.at[at];
        *point = (struct cost_point){.bytes = bytes};
    }
    if (point->count == RECENT_SAMPLES)
        memmove(point->recent, point->recent + 1, --point->count * sizeof *point->recent);
    point->recent[point->count++] = curve_bound((double)ns * curve_size_ratio(point->bytes, bytes));
    point->ns = lower_median(point);
    if (has_moved(point)) {
        point->anchor_ns = point->ns;
        point->streak = point->runs = 0;
    }
    return point;
}

struct cost_point *curve_measure(struct cost_curve *curve, uint64_t bytes, int64_t ns)
{
    struct cost_point *point = curve_add(curve, bytes, ns);
    if (!point) return NULL;
    point->fresh += point->fresh < RECENT_SAMPLES;
    point->streak += point->streak < LONGEST_STREAK;
    point->age_ns = 0;
    return point;
}

struct cost_point *curve_nearest(const struct cost_curve *curve, uint64_t bytes)
{
    if (curve->points.count == 0) return NULL;
    size_t at = position_of(curve, bytes);
    struct cost_point *above = &curve->points.at[at];
    if (at == 0) return above;
    if (at == curve->points.count) return above - 1;
    return curve_size_ratio(above->bytes, bytes) <= curve_size_ratio(bytes, above[-1].bytes) ? above
                                                                                             : above - 1;
}

/* The nearest point in that direction that is an octave away, since noise would swamp the slope to a
 * closer one. */
static const struct cost_point *partner_of(const struct cost_curve *curve, const struct cost_point *point,
                                           int step)
{
    for (size_t at = (size_t)(point - curve->points.at + step); at < curve->points.count;
         at += (size_t)step) {
        double ratio = curve_size_ratio(curve->points.at[at].bytes, point->bytes);
        if (ratio >= 2 || ratio <= 0.5) return &curve->points.at[at];
    }
    return NULL;
}

int64_t curve_estimate(const struct cost_curve *curve, uint64_t bytes)
{
    const struct cost_point *point = curve_nearest(curve, bytes);
    if (point->bytes == bytes) return point->ns;
    int toward = bytes > point->bytes ? 1 : -1;
    const struct cost_point *partner = partner_of(curve, point, toward);
    if (!partner) partner = partner_of(curve, point, -toward);
    double exponent = partner ? log((double)partner->ns / (double)point->ns) /
                                    log(curve_size_ratio(partner->bytes, point->bytes))
                              : 1;
    return curve_bound((double)point->ns *
                       pow(curve_size_ratio(bytes, point->bytes), fmin(fmax(exponent, 0), STEEPEST)));
}

struct link_cost curve_fit_link(const struct cost_curve *curve, struct link_cost otherwise)
{
    if (curve->points.count == 0) return otherwise;
    const struct cost_point *first = curve->points.at, *last = first + curve->points.count - 1;
    struct link_cost cost = {(float)last->ns, otherwise.ns_per_byte};
    /* A small copy's time is all latency, and says nothing of a large one's. */
    if (last->bytes >= LARGE_COPY) {
        bool spread = last->bytes / 4 >= first->bytes && last->ns > first->ns;
        cost.ns_per_byte = spread ? (float)(last->ns - first->ns) / (float)(last->bytes - first->bytes)
                                  : (float)last->ns / (float)last->bytes;
    }
    for (const struct cost_point *point = first; point <= last; point++)
        cost.latency_ns =
            fminf(cost.latency_ns, fmaxf((float)point->ns - (float)point->bytes * cost.ns_per_byte, 0));
    return cost;
}

static char *name_copy(const char *name)
{
    char *copy = strdup(name);
    for (char *at = copy; at && *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F) *at = '?';
    return copy;
}

struct cost_curve *curves_find(struct cost_curve **list, const char *kernel, const char *processor,
                               unsigned version)
{
    struct cost_curve *curve = calloc(1, sizeof *curve);
    if (!curve) return NULL;
    *curve = (struct cost_curve){
        .kernel = name_copy(kernel), .processor = name_copy(processor), .version = version};
    bool named = curve->kernel && curve->processor;
    while (named && *list &&
           ((*list)->version != version || strcmp((*list)->kernel, curve->kernel) != 0 ||
            strcmp((*list)->processor, curve->processor) != 0))
        list = &(*list)->next;
    if (named && !*list) return *list = curve;
    curves_free(curve);
    return named ? *list : NULL;
}

void curves_free(struct cost_curve *list)
{
    for (struct cost_curve *curve; (curve = list); free(curve)) {
        list = curve->next;
        free(curve->kernel);
        free(curve->processor);
        free(curve->points.at);
    }
}
