#include "runtime/model/costs.h"

#include "runtime/model/cost_file.h"
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <weft/device.h>

enum {
    PLACES = 1 + WEFT_MAX_DEVICES,
    /* Of two samples the lower counts, so one slow outlier cannot condemn a version. */
    SAMPLES_TO_TRUST = 2,
    TRUSTED_SIZE_RATIO = 3,
    /* A version is tried again once its kernel has run this many times its cost elsewhere. */
    RETRY_RATIO = 200,
};

/* A link that has not been timed is taken for PCIe. */
static const struct link_cost usual_link = {10000, 1.0F / 12};

/* A kernel's curves, found when first needed. */
struct kernel_costs {
    struct kernel_costs *next;
    int64_t spent_ns; /* in this run, on all processors */
    unsigned device_versions;
    struct choice {
        struct cost_curve *curve;
        bool ruled_out;
    } choices[]; /* the CPU's version, then each device's */
};

atomic_bool costs_are_wanted;

/* Policies ask for these far more often than they change. */
static struct {
    _Atomic float latency_ns, ns_per_byte;
} link_costs[PLACES][LINKS];

static struct costs {
    pthread_mutex_t lock; /* for the rest */
    const char *cache;
    char path[PATH_MAX]; /* empty if there is none */
    char names[PLACES][sizeof(((weft_device_info *)0)->name)];
    struct cost_curve *curves, *links[PLACES][LINKS];
    struct kernel_costs *kernels;
    bool loaded, unsaved;
} costs;

static struct cost_curve *link_curve(int place, enum link link)
{
    struct cost_curve **curve = &costs.links[place][link];
    if (!*curve)
        *curve = curves_find(&costs.curves, link == LINK_UP ? COSTS_UPLOAD : COSTS_DOWNLOAD,
                             costs.names[place], 0);
    return *curve;
}

/* Downloads are taken to be like uploads until they have been timed. */
static void publish_links(int place)
{
    struct link_cost cost = usual_link;
    for (int link = 0; link < LINKS; link++) {
        const struct cost_curve *curve = costs.loaded ? link_curve(place, link) : NULL;
        if (curve) cost = curve_fit_link(curve, cost);
        store_relaxed(&link_costs[place][link].latency_ns, cost.latency_ns);
        store_relaxed(&link_costs[place][link].ns_per_byte, cost.ns_per_byte);
    }
}

void costs_start(const char *cache)
{
    costs = (struct costs){.lock = PTHREAD_MUTEX_INITIALIZER, .cache = cache};
    store_relaxed(&costs_are_wanted, false);
}

void costs_name_place(int place, const char *name)
{
    pthread_mutex_lock(&costs.lock);
    snprintf(costs.names[place], sizeof costs.names[place], "%s", name);
    if (place != WEFT_HOST) publish_links(place);
    pthread_mutex_unlock(&costs.lock);
}

static void enter(void)
{
    pthread_mutex_lock(&costs.lock);
    if (unlikely(!load_relaxed(&costs_are_wanted))) store_relaxed(&costs_are_wanted, true);
}

/* Each program has its own file, since a kernel's name means nothing in another. */
static void load_file(void)
{
    costs.loaded = true;
    const char *program = program_invocation_short_name + strspn(program_invocation_short_name, ".");
    if (!costs.cache[0] || snprintf(costs.path, sizeof costs.path, "%s/" COST_FOLDER "/%s", costs.cache,
                                    *program ? program : "unnamed") >= (int)sizeof costs.path)
        costs.path[0] = '\0';
    struct cost_curve *saved;
    cost_file_read(costs.path, &saved);
    for (struct cost_curve *from = saved; from; from = from->next) {
        struct cost_curve *into = curves_find(&costs.curves, from->kernel, from->processor, from->version);
        if (!into || into->points.capacity) continue;
        into->points = from->points;
        from->points.at = NULL;
    }
    curves_free(saved);
    for (int place = 1; place < PLACES && costs.names[place][0]; place++) publish_links(place);
}

static void leave(void)
{
    pthread_mutex_unlock(&costs.lock);
}

void costs_save(void)
{
    if (!load_relaxed(&costs_are_wanted)) return;
    enter();
    if (costs.unsaved && costs.path[0]) cost_file_merge(costs.path, costs.curves);
    costs.unsaved = false;
    leave();
}

void costs_stop(void)
{
    costs_save();
    curves_free(costs.curves);
    for (struct kernel_costs *kernel; (kernel = costs.kernels); free(kernel)) costs.kernels = kernel->next;
    store_relaxed(&costs_are_wanted, false);
}

static struct kernel_costs *costs_of(const weft_kernel *kernel)
{
    struct kernel_record *record = kernel_record(kernel);
    if (likely(record->costs)) return record->costs;
    unsigned versions = kernel_device_versions(kernel);
    record->costs =
        calloc(1, sizeof *record->costs + (1 + WEFT_MAX_DEVICES * versions) * sizeof(struct choice));
    if (!record->costs) return NULL;
    record->costs->device_versions = versions;
    record->costs->next = costs.kernels;
    return costs.kernels = record->costs;
}

/* NULL if there is no such version, or if memory ran out. */
static struct choice *choice_of(const weft_kernel *kernel, int place, unsigned version)
{
    struct kernel_costs *known = costs_of(kernel);
    if (!known || version >= (place ? known->device_versions : 1)) return NULL;
    struct choice *choice =
        &known->choices[place ? 1 + (unsigned)(place - 1) * known->device_versions + version : 0];
    if (!choice->curve)
        choice->curve = curves_find(&costs.curves, kernel_record(kernel)->name, costs.names[place], version);
    return choice->curve ? choice : NULL;
}

static weft_estimate estimate_of(const struct cost_curve *curve, size_t bytes, int64_t spent_ns)
{
    weft_estimate estimate = {.ns = -1, .version = (uint8_t)curve->version};
    const struct cost_point *point = curve_nearest(curve, bytes);
    if (!point) return estimate;
    estimate.ns = curve_estimate(curve, bytes);
    estimate.sure = point->count >= SAMPLES_TO_TRUST && point->bytes / TRUSTED_SIZE_RATIO <= bytes &&
                    bytes / TRUSTED_SIZE_RATIO <= point->bytes &&
                    (spent_ns - point->sampled_at) / RETRY_RATIO < estimate.ns;
    return estimate;
}

weft_estimate costs_estimate(const weft_kernel *kernel, int place, size_t bytes)
{
    weft_estimate best = {.ns = -1}, doubted = {.sure = true};
    enter();
    if (unlikely(!costs.loaded) && costs.names[1][0]) load_file();
    struct choice *choice;
    for (unsigned version = 0; (choice = choice_of(kernel, place, version)); version++) {
        if (choice->ruled_out) continue;
        weft_estimate estimate = estimate_of(choice->curve, bytes, costs_of(kernel)->spent_ns);
        if (estimate.ns >= 0 && (best.ns < 0 || estimate.ns < best.ns)) best = estimate;
        if (!estimate.sure && (doubted.sure || estimate.ns < doubted.ns)) doubted = estimate;
    }
    leave();
    return doubted.sure ? best : (weft_estimate){best.ns, doubted.version, false};
}

static struct cost_point *add_sample(struct cost_curve *curve, size_t bytes, int64_t ns)
{
    struct cost_point *point = curve ? curve_add(curve, bytes, ns) : NULL;
    if (point && point->fresh < RECENT_SAMPLES) point->fresh++;
    costs.unsaved = true;
    return point;
}

void costs_learn(const weft_kernel *kernel, int place, unsigned version, size_t bytes, int64_t ns)
{
    enter();
    struct choice *choice = choice_of(kernel, place, version);
    struct cost_point *point = choice ? add_sample(choice->curve, bytes, ns) : NULL;
    if (point) {
        int64_t now = costs_of(kernel)->spent_ns += ns;
        /* A sample far quicker than the median may be the truth, so the doubt stays until it is one. */
        if (2 * point->recent[point->count - 1] >= point->ns) {
            point->sampled_at = now;
        } else {
            point->sampled_at = INT64_MIN / 2;
        }
    }
    leave();
}

void costs_rule_out(const weft_kernel *kernel, int place, unsigned version)
{
    enter();
    struct choice *choice = choice_of(kernel, place, version);
    if (choice) choice->ruled_out = true;
    leave();
}

int64_t costs_estimate_link(int place, enum link link, size_t bytes)
{
    return (int64_t)(load_relaxed(&link_costs[place][link].latency_ns) +
                     load_relaxed(&link_costs[place][link].ns_per_byte) * (float)bytes);
}

void costs_learn_link(int place, enum link link, size_t bytes, int64_t ns)
{
    enter();
    add_sample(link_curve(place, link), bytes, ns);
    publish_links(place);
    leave();
}
