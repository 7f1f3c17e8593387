#include "stage.h"

static struct machine *machine;
static int64_t start;

void kernel_spend(void *const *arg)
{
    timeline_spend((int64_t)weft_arg(arg, 0, int) * 1000);
}

static int64_t device_ns(const weft_launch *launch, G_GNUC_UNUSED int device)
{
    return (int64_t)weft_arg(launch->arg, 0, int) * 100;
}

static int enqueue_nothing(G_GNUC_UNUSED void *queue, G_GNUC_UNUSED void *const *arg)
{
    return 0;
}

weft_kernel on_core = {.name = "on_core", .cpu = kernel_spend};
weft_kernel on_device = {.name = "on_device", .enqueue = enqueue_nothing};
weft_kernel on_either = {.name = "on_either", .cpu = kernel_spend, .enqueue = enqueue_nothing};

struct machine *machine_from(const char *description)
{
    g_autoptr(GError) error = NULL;
    struct machine *parsed = machine_parse(description, strlen(description), &error);
    ck_assert_msg(parsed, "%s", error->message);
    machine_complete(parsed, NULL);
    return parsed;
}

void stage_begin(const char *description, const weft_config *config)
{
    machine = machine_from(description);
    simulator_start(machine, device_ns);
    assert_ok(weft_init(config));
    start = timeline_now();
}

double stage_end(void)
{
    assert_ok(weft_wait());
    double us = (double)(timeline_now() - start) / 1000;
    assert_ok(weft_shutdown());
    simulator_stop();
    machine_free(machine);
    return us;
}
