#include "forecast.h"

enum { GRADES = 64, GRADE_OF_ONE = 16, GRADES_PER_OCTAVE = 4, SLICES = 128, NS_PER_NODE_VISIT = 40 };
/* The full answer takes at most a tenth of the time, over spans of this length. */
enum { THRIFT = 10, CREDIT_NS = 50000000 };

/* A real path is slower than its fastest versions. */
static const double PATH_STRETCH = 1.2;

/* The first grade is for the CPUs alone, and the last for the devices. */
static int grade_of(double acceleration)
{
    if (acceleration == 0 || isinf(acceleration)) return acceleration == 0 ? 0 : GRADES - 1;
    return (int)fmin(fmax(GRADES_PER_OCTAVE * log2(acceleration) + GRADE_OF_ONE, 1), GRADES - 2);
}

struct workload {
    double on_cpu[GRADES], on_device[GRADES], longest;
    double devices; /* in units of the fastest */
};

static void workload_add_up(struct workload *load, const struct ready_list *list)
{
    double fastest[WEFT_MAX_PLACES] = {0}, actual[WEFT_MAX_PLACES] = {0};
    for (uint32_t i = 0; i < list->survey.nodes.count; i++) {
        const struct node *node = ready_list_node(list, i);
        if (node->started || !node->places) continue;
        int grade = grade_of(acceleration_of(list, i));
        load->on_cpu[grade] += ready_list_time(list, i, WEFT_HOST);
        load->on_device[grade] += node->device_ns;
        load->longest = fmax(load->longest, node->rank);
        for (int place = 1; place < list->survey.places; place++) {
            fastest[place] += node->places >> place & 1 ? node->device_ns : 0;
            actual[place] += ready_list_time(list, i, place);
        }
    }
    for (int place = 1; place < list->survey.places; place++)
        load->devices += actual[place] > 0 ? fastest[place] / actual[place] : 0;
    load->devices = fmax(load->devices, 1);
}

/* Moves work to the CPUs, least accelerated first, until they would end when the devices do. */
void forecast_renew(struct forecast *forecast, const struct ready_list *list)
{
    if (forecast->stamp == list->survey.stamp) return;
    struct workload load = {0};
    workload_add_up(&load, list);
    double workers = list->survey.machine->workers, all = 0;
    for (int grade = 0; grade < GRADES; grade++) all += load.on_device[grade];

    double devices_end = all / load.devices, cpus_end = 0, share = 1;
    int grade = 0;
    for (; grade < GRADES - 1 && share == 1; grade++) {
        double relief = load.on_device[grade] / load.devices, burden = load.on_cpu[grade] / workers;
        if (grade > 0 && relief + burden > devices_end - cpus_end)
            share = fmax(devices_end - cpus_end, 0) / (relief + burden + 1);
        devices_end -= share * relief;
        cpus_end += share * burden;
    }
    double left = fmax(load.longest, fmax(devices_end, cpus_end));
    *forecast = (struct forecast){.stamp = list->survey.stamp,
                                  .paid_until = forecast->paid_until,
                                  .rate = fmax(all / fmax(devices_end, 1), 1),
                                  .threshold = exp2((double)(grade - GRADE_OF_ONE) / GRADES_PER_OCTAVE),
                                  .end = list->now + left,
                                  .horizon = fmax(forecast->horizon, left)};
}

/* Work for the devices, by when it can start at the earliest. */
struct releases {
    double span; /* of all slices */
    double work[SLICES], moment[SLICES];
};

static void release(struct releases *releases, double at, double work)
{
    size_t slice = (size_t)fmin(at / releases->span * SLICES, SLICES - 1);
    releases->work[slice] += work;
    releases->moment[slice] += work * at;
}

/* Returns the length of the longest path. For a started job, `earliest` holds its end. */
static double release_all(struct releases *releases, struct ready_list *list, uint32_t on_cpu, double ns)
{
    struct survey *survey = &list->survey;
    for (uint32_t i = 0; i < survey->nodes.count; i++) ready_list_node(list, i)->earliest = 0;
    for (const struct running *running = list->running.at; running != list->running.at + list->running.count;
         running++) {
        double left = fmax(running->until - list->now, 0);
        ready_list_node(list, running->node)->earliest = (float)left;
        if (running->place != WEFT_HOST) release(releases, 0, fmin(left, running->ns));
    }
    float longest = 0;

    for (uint32_t i = (uint32_t)survey->nodes.count; i-- > 0;) {
        const struct node *node = ready_list_node(list, i);
        float end = i == on_cpu ? (float)ns : node->earliest;
        if (i != on_cpu && !node->started && node->places) {
            release(releases, node->earliest, node->device_ns);
            end += (float)PATH_STRETCH * node->ns + survey->lag;
        }
        if (end > longest) longest = end;
        for (uint32_t edge = node->first_edge; edge < node->first_edge + node->edge_count; edge++) {
            struct node *successor = ready_list_node(list, survey->edges.at[edge]);
            if (!successor->started && end > successor->earliest) successor->earliest = end;
        }
    }
    return longest;
}

/* A bound on the time left: at any moment, all the work that could not have started yet remains. */
static double time_left(const struct forecast *forecast, struct ready_list *list, uint32_t on_cpu, double ns)
{
    struct releases releases = {.span = fmax(forecast->end - list->now, 1)};
    double bound = release_all(&releases, list, on_cpu, ns), work = 0;
    for (int slice = SLICES; slice-- > 0;) {
        work += releases.work[slice];
        if (releases.work[slice] > 0)
            bound = fmax(bound, releases.moment[slice] / releases.work[slice] + work / forecast->rate);
    }
    return bound;
}

bool forecast_allows_cpu(struct forecast *forecast, struct ready_list *list, const struct ready *ready,
                         double ns)
{
    double price = (double)list->survey.nodes.count * NS_PER_NODE_VISIT * THRIFT;
    if (price < ns && forecast->paid_until < list->now + CREDIT_NS) {
        forecast->paid_until = fmax(forecast->paid_until, list->now) + price;
        return time_left(forecast, list, ready->node, ns) <= time_left(forecast, list, NO_NODE, 0);
    }

    double wanted = ns * forecast->rate + ready_list_node(list, ready->node)->device_ns;
    for (size_t i = 0; i < list->ready.count && wanted > 0; i++)
        wanted -= ready_list_node(list, list->ready.at[i].node)->device_ns;
    return wanted <= 0;
}
