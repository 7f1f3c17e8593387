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
    /* Once a time is settled, a worker learns from one task in so many. It does so sooner when the tasks that
     * it has passed over come to this part of the kernel's time. */
    TASKS_PER_SAMPLE = 64,
    UNSAMPLED_PART = 8,
    PUBLISHED_PRECISION = 64,
};

/* A link that has not been timed is taken for PCIe. */
static const struct link_cost usual_link = {10000, 1.0F / 12};

/* What a curve says of the sizes in one bucket, for readers without the lock. They may get some fields from
 * before a sample and some from after it, which does no harm. */
struct answer {
    struct answer *next;
    unsigned bucket;
    uint64_t bytes;
    _Atomic int64_t ns, latest_ns, age_ns;
    _Atomic uint64_t timed_bytes;
    _Atomic uint8_t samples, streak, runs;
};

/* A worker's tasks of one kernel since its last sample. Only that worker uses it. */
struct unsampled {
    _Alignas(CACHE_LINE) int64_t ns;
    unsigned tasks;
};

/* A kernel's curves, found when first needed. Writing any of it needs the lock, but for `unsampled`. */
struct kernel_costs {
    struct kernel_costs *next;
    _Atomic int64_t spent_ns; /* in this run, on all processors */
    struct unsampled *unsampled;
    unsigned device_versions;
    struct choice {
        _Atomic(struct cost_curve *) curve;
        atomic_bool ruled_out;
    } choices[]; /* the CPU's version, then each device's */
};

atomic_bool costs_are_wanted;

/* Policies ask for these far more often than they change. */
static struct {
    _Atomic float latency_ns, ns_per_byte;
} link_costs[PLACES][LINKS];

/* There are devices, and the file has yet to be read. */
static atomic_bool load_is_due;

static struct costs {
    pthread_mutex_t lock; /* for the rest */
    const char *cache;
    int workers, devices;
    uint64_t rounds;     /* of ageing */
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

void costs_start(const char *cache, int workers)
{
    costs = (struct costs){.lock = PTHREAD_MUTEX_INITIALIZER, .cache = cache, .workers = workers};
    store_relaxed(&load_is_due, false);
    store_relaxed(&costs_are_wanted, false);
}

void costs_name_place(int place, const char *name)
{
    pthread_mutex_lock(&costs.lock);
    snprintf(costs.names[place], sizeof costs.names[place], "%s", name);
    if (place != WEFT_HOST) publish_links(place);
    if (place > costs.devices) costs.devices = place;
    store_relaxed(&load_is_due, place != WEFT_HOST && !costs.loaded);
    pthread_mutex_unlock(&costs.lock);
}

static void enter(void)
{
    pthread_mutex_lock(&costs.lock);
    if (unlikely(!load_relaxed(&costs_are_wanted))) store_relaxed(&costs_are_wanted, true);
}

/* Every worker reads an answer's line for each task, so a steady state must not write it. */
#define publish(field, value) (load_relaxed(field) != (value) ? store_relaxed(field, value) : (void)0)

static void publish_time(_Atomic int64_t *field, int64_t ns, int64_t tolerance_ns)
{
    if (llabs(load_relaxed(field) - ns) > tolerance_ns) store_relaxed(field, ns);
}

static void publish_answer(const struct cost_curve *curve, struct answer *answer)
{
    const struct cost_point *point = curve_nearest(curve, answer->bytes);
    if (!point) {
        store_relaxed(&answer->ns, -1);
        return;
    }
    int64_t ns = curve_estimate(curve, answer->bytes), tolerance_ns = ns / PUBLISHED_PRECISION;
    double latest = (double)point->recent[point->count - 1] / (double)point->ns;
    publish_time(&answer->ns, ns, tolerance_ns);
    publish_time(&answer->latest_ns, curve_bound((double)ns * latest), tolerance_ns);
    publish(&answer->age_ns, point->age_ns);
    publish(&answer->timed_bytes, point->bytes);
    publish(&answer->samples, point->count);
    publish(&answer->streak, point->streak);
    publish(&answer->runs, point->runs);
}

static void publish_answers(const struct cost_curve *curve)
{
    for (struct answer *answer = load_relaxed(&curve->answers); answer; answer = answer->next)
        publish_answer(curve, answer);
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
        publish_answers(into);
    }
    curves_free(saved);
    for (int place = 1; place <= costs.devices; place++) publish_links(place);
    store_relaxed(&load_is_due, false);
}

static void leave(void)
{
    pthread_mutex_unlock(&costs.lock);
}

static size_t count_choices(unsigned device_versions, int devices)
{
    return 1 + (size_t)devices * device_versions;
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
    for (struct cost_curve *curve = costs.curves; curve; curve = curve->next)
        for (struct answer *answer = load_relaxed(&curve->answers), *next; answer; answer = next) {
            next = answer->next;
            free(answer);
        }
    curves_free(costs.curves);
    for (struct kernel_costs *kernel; (kernel = costs.kernels); free(kernel)) {
        costs.kernels = kernel->next;
        free(kernel->unsampled);
    }
    store_relaxed(&costs_are_wanted, false);
}

/* ---- Finding what exists needs no lock. Each acquire pairs with the release that created the thing. ---- */

static struct kernel_costs *find_kernel(const weft_kernel *kernel)
{
    return __atomic_load_n(&kernel_record(kernel)->costs, __ATOMIC_ACQUIRE);
}

static struct choice *find_choice(struct kernel_costs *known, int place, unsigned version)
{
    return &known->choices[place ? 1 + (unsigned)(place - 1) * known->device_versions + version : 0];
}

static struct answer *find_answer(const weft_kernel *kernel, int place, unsigned version, size_t bytes)
{
    struct kernel_costs *known = find_kernel(kernel);
    const struct cost_curve *curve = known ? load_acquire(&find_choice(known, place, version)->curve) : NULL;
    struct answer *answer = curve ? load_acquire(&curve->answers) : NULL;
    for (unsigned bucket = curve_bucket(bytes); answer && answer->bucket != bucket;) answer = answer->next;
    return answer;
}

/* ---- Creating it does. These return NULL if memory ran out. ---- */

static struct kernel_costs *make_kernel(const weft_kernel *kernel)
{
    struct kernel_costs *known = find_kernel(kernel);
    if (known) return known;
    unsigned versions = kernel_device_versions(kernel);
    known = calloc(1, sizeof *known + count_choices(versions, WEFT_MAX_DEVICES) * sizeof *known->choices);
    struct unsampled *unsampled = aligned_alloc(CACHE_LINE, (size_t)costs.workers * sizeof *unsampled);
    if (!known || !unsampled) {
        free(known);
        free(unsampled);
        return NULL;
    }
    /* The workers' samples are spread out from the start. */
    for (int i = 0; i < costs.workers; i++) unsampled[i] = (struct unsampled){0, i % TASKS_PER_SAMPLE};
    known->unsampled = unsampled;
    known->device_versions = versions;
    known->next = costs.kernels;
    __atomic_store_n(&kernel_record(kernel)->costs, known, __ATOMIC_RELEASE);
    return costs.kernels = known;
}

static struct cost_curve *make_curve(const weft_kernel *kernel, int place, unsigned version)
{
    struct kernel_costs *known = make_kernel(kernel);
    if (!known) return NULL;
    struct choice *choice = find_choice(known, place, version);
    if (!load_relaxed(&choice->curve))
        store_release(&choice->curve,
                      curves_find(&costs.curves, kernel_record(kernel)->name, costs.names[place], version));
    return load_relaxed(&choice->curve);
}

static struct answer *make_answer(const weft_kernel *kernel, int place, unsigned version, size_t bytes)
{
    struct cost_curve *curve = make_curve(kernel, place, version);
    struct answer *answer = find_answer(kernel, place, version, bytes);
    if (answer || !curve || !(answer = calloc(1, sizeof *answer))) return answer;
    answer->next = load_relaxed(&curve->answers);
    answer->bucket = curve_bucket(bytes);
    answer->bytes = bytes;
    publish_answer(curve, answer);
    store_release(&curve->answers, answer);
    return answer;
}

static bool has_version(const weft_kernel *kernel, int place, unsigned version)
{
    const struct kernel_costs *known = find_kernel(kernel);
    return version < (place == WEFT_HOST ? 1
                      : known            ? known->device_versions
                                         : kernel_device_versions(kernel));
}

bool costs_timing(const weft_kernel *kernel, int place, unsigned version, size_t bytes, weft_timing *timing)
{
    if (!has_version(kernel, place, version)) return false;
    const struct answer *answer = find_answer(kernel, place, version, bytes);
    if (unlikely(!answer || load_relaxed(&load_is_due))) {
        enter();
        if (load_relaxed(&load_is_due)) load_file();
        answer = make_answer(kernel, place, version, bytes);
        leave();
        if (!answer) return false;
    }
    struct kernel_costs *known = find_kernel(kernel);
    *timing = (weft_timing){.ns = load_relaxed(&answer->ns),
                            .ruled_out = load_relaxed(&find_choice(known, place, version)->ruled_out)};
    if (timing->ns < 0) return true;
    double scale = curve_size_ratio(bytes, answer->bytes);
    timing->ns = curve_bound((double)timing->ns * scale);
    timing->latest_ns = curve_bound((double)load_relaxed(&answer->latest_ns) * scale);
    timing->age_ns = load_relaxed(&answer->age_ns);
    timing->size_ratio = (float)curve_size_ratio(bytes, load_relaxed(&answer->timed_bytes));
    timing->samples = load_relaxed(&answer->samples);
    timing->streak = load_relaxed(&answer->streak);
    timing->runs = load_relaxed(&answer->runs);
    return true;
}

static void age_curve(const struct cost_curve *curve, size_t bytes, int64_t ns)
{
    struct cost_point *point = curve_nearest(curve, bytes);
    if (!point) return;
    point->age_ns += ns;
    for (struct answer *answer = load_relaxed(&curve->answers); answer; answer = answer->next)
        if (load_relaxed(&answer->timed_bytes) == point->bytes) store_relaxed(&answer->age_ns, point->age_ns);
}

/* Devices of one name share a curve, which ages once. */
static void age_others(struct kernel_costs *known, struct cost_curve *sampled, size_t bytes, int64_t ns)
{
    uint64_t round = sampled->aged_in = ++costs.rounds;
    for (size_t i = 0; i < count_choices(known->device_versions, costs.devices); i++) {
        struct cost_curve *curve = load_relaxed(&known->choices[i].curve);
        if (!curve || curve->aged_in == round) continue;
        curve->aged_in = round;
        age_curve(curve, bytes, ns);
    }
}

/* `spent_ns` is the time of all the tasks that the sample stands for. */
static void learn(const weft_kernel *kernel, int place, unsigned version, size_t bytes, int64_t ns,
                  int64_t spent_ns)
{
    enter();
    if (has_version(kernel, place, version) && make_answer(kernel, place, version, bytes)) {
        struct kernel_costs *known = find_kernel(kernel);
        struct cost_curve *curve = load_relaxed(&find_choice(known, place, version)->curve);
        store_relaxed(&known->spent_ns, load_relaxed(&known->spent_ns) + spent_ns);
        age_others(known, curve, bytes, spent_ns);
        curve_measure(curve, bytes, ns);
        publish_answers(curve);
        costs.unsaved = true;
    }
    leave();
}

void costs_learn_on_device(const weft_kernel *kernel, int place, unsigned version, size_t bytes, int64_t ns)
{
    learn(kernel, place, version, bytes, ns, ns);
}

static bool is_settled(const struct answer *answer)
{
    return answer && load_relaxed(&answer->streak) >= RECENT_SAMPLES &&
           curve_bucket(load_relaxed(&answer->timed_bytes)) == answer->bucket;
}

void costs_learn_on_host(const weft_kernel *kernel, int worker, size_t bytes, int64_t ns, bool is_trial)
{
    int64_t spent_ns = ns;
    if (is_settled(find_answer(kernel, WEFT_HOST, 0, bytes))) {
        struct kernel_costs *known = find_kernel(kernel);
        struct unsampled *unsampled = &known->unsampled[worker];
        spent_ns = unsampled->ns += ns;
        if (++unsampled->tasks % TASKS_PER_SAMPLE != 0 && !is_trial &&
            spent_ns < load_relaxed(&known->spent_ns) / UNSAMPLED_PART)
            return;
        unsampled->ns = 0;
    }
    learn(kernel, WEFT_HOST, 0, bytes, ns, spent_ns);
}

void costs_rule_out(const weft_kernel *kernel, int place, unsigned version)
{
    enter();
    struct kernel_costs *known = make_kernel(kernel);
    if (known && has_version(kernel, place, version))
        store_relaxed(&find_choice(known, place, version)->ruled_out, true);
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
    struct cost_curve *curve = link_curve(place, link);
    if (curve) curve_measure(curve, bytes, ns);
    costs.unsaved = true;
    publish_links(place);
    leave();
}
