#include "forecast.h"

#include <float.h>
#include <math.h>

enum { GRADES = 64, GRADE_OF_ONE = 16 };
enum { RENEWAL_PART = 8 }; /* of the unfinished jobs */

/* A job gets newer times when it becomes ready, which must not tip it over the threshold. */
static const double DRIFT = 1.1;

/* A grade is a float's exponent and the first two bits of its fraction, so there are four to an octave. */
enum { GRADE_SHIFT = FLT_MANT_DIG - 3, GRADE_BIAS = 4 * (FLT_MAX_EXP - 1) - GRADE_OF_ONE };

union acceleration {
    float factor;
    int32_t bits;
};

/* The first grade is for the CPUs alone, and the last for the devices. */
static int grade_of(float acceleration)
{
    if (acceleration == 0 || isinf(acceleration)) return acceleration == 0 ? 0 : GRADES - 1;
    int grade = ((union acceleration){acceleration}.bits >> GRADE_SHIFT) - GRADE_BIAS;
    return grade < 1 ? 1 : grade > GRADES - 2 ? GRADES - 2 : grade;
}

static float least_in_grade(int grade)
{
    return (union acceleration){.bits = (grade + GRADE_BIAS) << GRADE_SHIFT}.factor;
}

/* In units of the fastest. */
static double count_devices(const struct ready_list *list)
{
    double devices = 0;
    for (int place = 1; place < list->survey.places; place++) {
        double fastest = 0, actual = 0;
        for (uint32_t i = 0; i < list->survey.nodes.count; i++) {
            const struct node *node = ready_list_node(list, i);
            if (node->started || !(node->places >> place & 1)) continue;
            fastest += node->device_ns;
            actual += ready_list_time(list, i, place);
        }
        devices += actual > 0 ? fastest / actual : 0;
    }
    return fmax(devices, 1);
}

struct workload {
    float on_cpu[GRADES], on_device[GRADES], longest;
};

static void workload_add_up(struct workload *load, const struct ready_list *list)
{
    for (uint32_t i = 0; i < list->survey.nodes.count; i++) {
        const struct node *node = ready_list_node(list, i);
        if (node->started || !node->places) continue;
        int grade = grade_of(node->acceleration);
        load->on_cpu[grade] += (float)ready_list_time(list, i, WEFT_HOST);
        load->on_device[grade] += node->device_ns;
        if (node->rank > load->longest) load->longest = node->rank;
    }
}

/* Moves work to the CPUs, least accelerated first, until they would end when the devices do. */
void forecast_renew(struct forecast *forecast, struct ready_list *list)
{
    bool is_new = forecast->stamp != list->survey.stamp;
    size_t unfinished = list->survey.nodes.count - list->finished_since;
    if (!is_new && (list->finished_since - forecast->finished) * RENEWAL_PART <= unfinished) return;
    double devices = is_new ? count_devices(list) : forecast->devices;
    struct workload load = {0};
    workload_add_up(&load, list);
    double workers = list->survey.machine->workers, all = 0;
    for (int grade = 0; grade < GRADES; grade++) all += load.on_device[grade];

    double devices_end = all / devices, cpus_end = 0, share = 1;
    int grade = 0;
    for (; grade < GRADES - 1 && share == 1; grade++) {
        double relief = load.on_device[grade] / devices, burden = load.on_cpu[grade] / workers;
        if (grade > 0 && relief + burden > devices_end - cpus_end)
            share = fmax(devices_end - cpus_end, 0) / (relief + burden + 1);
        devices_end -= share * relief;
        cpus_end += share * burden;
    }
    double left = fmax(load.longest, fmax(devices_end, cpus_end));
    *forecast = (struct forecast){.stamp = list->survey.stamp,
                                  .finished = list->finished_since,
                                  .devices = devices,
                                  .rate = fmax(all / fmax(devices_end, 1), 1),
                                  .threshold = DRIFT * least_in_grade(grade),
                                  .end = list->now + left,
                                  .horizon = fmax(forecast->horizon, left)};
    ready_list_divide(list, least_in_grade(grade - 1));
}

bool forecast_covers(const struct forecast *forecast, const struct ready_list *list,
                     const struct ready *ready, double ns)
{
    double wanted = ns * forecast->rate + ready_list_node(list, ready->node)->device_ns;
    for (size_t i = 0; i < list->ready.count && wanted > 0; i++)
        wanted -= ready_list_node(list, list->ready.at[i].node)->device_ns;
    return wanted <= 0;
}
