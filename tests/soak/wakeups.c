/* Random programs on random machines, in virtual time, where a ready task that is left with every processor
 * asleep aborts the run. Each policy gets WAKEUPS_PROGRAMS of them, from WAKEUPS_SEED on. */
#include "dice.h"
#include "support.h"
#include "tools/weft/replay/simulator.h"

#include <stdio.h>
#include <string.h>
#include <weft/deferred.h>

enum { TILES = 16, TILE = 1 << 16, MOST_TASKS = 4096 };

struct work {
    uint32_t id, cpu_ns, device_ns;
    uint32_t tile, depth;
};

static char *const memory = (char *)(UINT64_C(1) << 40); /* never touched */
static uint64_t dice;
static uint32_t submitted, devices;
static bool defers; /* polling is slow to simulate, so such programs are few and their tasks quick */
static uint8_t runs[MOST_TASKS];
static weft_deferred deferred[MOST_TASKS];

static void spend(void *const *arg)
{
    const struct work *work = arg[0];
    runs[work->id]++;
    timeline_spend(work->cpu_ns);
}

static int64_t time_on_device(const weft_launch *launch, int device)
{
    const struct work *work = launch->arg[0];
    runs[work->id]++;
    return (int64_t)work->device_ns * (1 + device) / (1 + launch->version);
}

static int never_called(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    return -1;
}

static void submit_random(uint32_t first_tile, uint32_t tiles, uint32_t depth);

static void beget(void *const *arg)
{
    const struct work *work = arg[0];
    spend(arg);
    for (uint32_t left = dice_roll(&dice, 5); left; left--) submit_random(work->tile, 1, work->depth + 1);
    if (dice_roll(&dice, 2)) assert_ok(weft_wait());
}

static void complete_at_once(weft_deferred *task, const char *failure)
{
    runs[task - deferred]++;
    weft_complete(task, failure);
}

static const weft_version second = {.enqueue = never_called};
/* The last two need a device. */
static struct kind {
    weft_kernel kernel;
    uint32_t cpu_ns, device_ns;
} kinds[] = {
    {{.name = "parent", .cpu = beget}, 50000, 0},
    {{.name = "tiny", .cpu = spend}, 50, 0},
    {{.name = "long", .cpu = spend}, 900000, 0},
    {{.name = "faster", .cpu = spend, .enqueue = never_called}, 4000000, 100000},
    {{.name = "slower", .cpu = spend, .enqueue = never_called}, 30000, 2000000},
    {{.name = "alike", .cpu = spend, .enqueue = never_called}, 1000, 1000},
    {{.name = "device", .enqueue = never_called}, 0, 300000},
    {{.name = "twofold", .enqueue = never_called, .versions = &second, .version_count = 1}, 0, 500000},
};

static char *tile_at(uint32_t tile)
{
    return memory + (size_t)tile * TILE;
}

static void submit_random(uint32_t first_tile, uint32_t tiles, uint32_t depth)
{
    if (submitted == MOST_TASKS) return;
    uint32_t which = dice_roll(&dice, COUNT_OF(kinds) - (devices ? 0 : 2)),
             haste = defers ? 50 + dice_roll(&dice, 100) : 1 + dice_roll(&dice, 3);
    struct kind *kind = &kinds[which == 0 && depth > 1 ? 1 : which];
    struct work work = {submitted++, kind->cpu_ns / haste, kind->device_ns / haste,
                        first_tile + dice_roll(&dice, tiles), depth};
    char *target = tile_at(work.tile), *source = tile_at(first_tile + dice_roll(&dice, tiles));
    weft_item items[5] = {weft_value(work), weft_inout(target, TILE)};
    size_t count = 2;
    if (defers && dice_roll(&dice, 12) == 0) {
        static weft_kernel event = {.name = "event"};
        deferred[work.id] = (weft_deferred){.start = complete_at_once, .urgent = (int)dice_roll(&dice, 2)};
        assert_ok(weft_submit_deferred(&event, &deferred[work.id], &items[1], 1));
        return;
    }
    if (dice_roll(&dice, 4) == 0) items[1] = weft_commute(target, TILE);
    if (source != target && dice_roll(&dice, 2)) items[count++] = weft_in(source, TILE);
    if (dice_roll(&dice, 8) == 0) items[count++] = weft_priority((int)dice_roll(&dice, 5) - 2);
    if (devices && kind->kernel.enqueue && dice_roll(&dice, 8) == 0)
        items[count++] = weft_on_device((int)dice_roll(&dice, devices));
    assert_ok(weft_submit(&kind->kernel, items, count));
}

static void steps_run(void)
{
    uint32_t tiles = 1 + dice_roll(&dice, TILES), scopes = 0;
    for (uint32_t left = 1 + dice_roll(&dice, 120); left; left--) {
        uint32_t choice = dice_roll(&dice, 40);
        if (choice == 0) assert_ok(weft_wait());
        if (choice == 1) timeline_spend(dice_roll(&dice, defers ? 100000 : 3000000));
        if (choice == 2 && ++scopes) assert_ok(weft_scope_begin());
        if (choice == 3 && scopes && scopes--) assert_ok(weft_scope_end());
        if (choice == 4) assert_ok(weft_wait_on(weft_in(tile_at(dice_roll(&dice, tiles)), TILE)));
        if (choice > 4) submit_random(0, tiles, 0);
    }
    while (scopes--) assert_ok(weft_scope_end());
}

static void program_run(const char *policy, uint64_t seed)
{
    dice = seed;
    struct machine *machine = machine_create();
    machine->numa_nodes = 1 + (int)dice_roll(&dice, 2);
    machine->cores = machine->numa_nodes * (1 + (int)dice_roll(&dice, 3));
    if ((devices = dice_roll(&dice, 4))) {
        struct device_group *group = machine_add_group(machine, "GPU");
        group->count = (int)devices;
        group->model.memory = (size_t)TILE << (2 + dice_roll(&dice, 4));
    }
    machine_complete(machine, NULL);
    defers = dice_roll(&dice, 6) == 0;
    submitted = 0;
    memset(runs, 0, sizeof runs);

    simulator_start(machine, time_on_device);
    assert_ok(weft_init(&(weft_config){.sched = policy, .workers = machine->cores}));
    steps_run();
    assert_ok(weft_shutdown());
    simulator_stop();
    machine_free(machine);
    uint32_t right = 0;
    while (right < submitted && runs[right] == 1) right++;
    ck_assert_uint_eq(right, submitted);
}

static long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

START_TEST(every_task_runs_once)
{
    long first = setting("WAKEUPS_SEED", 0), count = setting("WAKEUPS_PROGRAMS", 10);
    for (long seed = first; seed < first + count; seed++) {
        printf("%s %ld\n", policies[_i], seed); /* an abort leaves this as the last line */
        fflush(stdout);
        program_run(policies[_i], (uint64_t)seed * POLICIES + (uint64_t)_i);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("wakeups");
    tcase_add_loop_test(suite_add_case(suite, "wakeups"), every_task_runs_once, 0, POLICIES);
    return suite;
}
