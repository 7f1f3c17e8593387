/* The order of a device's tasks, and what a device in use costs the workers, in virtual time. */
#include "runtime/exec/frame.h"
#include "support.h"
#include "tools/weft/replay/simulator.h"

enum { MS = 1000000, TILE = 1 << 20, SIDE = 8, PRODUCTS = SIDE * SIDE * SIDE };

static struct machine *machine;
static char *const memory = (char *)(UINT64_C(1) << 40); /* never touched */
static int launched[PRODUCTS], launches;

static int64_t note_launch(const weft_launch *launch, int device)
{
    (void)device;
    launched[launches++ % PRODUCTS] = weft_arg(launch->arg, 0, int);
    return MS;
}

static int never_called(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    return -1;
}

static weft_kernel on_device = {.name = "device", .enqueue = never_called};

static void begin(const char *policy, int cores, size_t device_memory)
{
    machine = machine_create();
    machine->cores = cores;
    struct device_group *group = machine_add_group(machine, "GPU");
    group->count = 1;
    group->model.memory = (size_t)1 << 34;
    machine_complete(machine, NULL);
    launches = 0;
    simulator_start(machine, note_launch);
    assert_ok(weft_init(&(weft_config){.sched = policy, .workers = cores, .device_memory = device_memory}));
}

static void end(void)
{
    assert_ok(weft_shutdown());
    simulator_stop();
    machine_free(machine);
}

/* ---- Order ---- */

static char *tile(int matrix, int row, int column)
{
    return memory + (size_t)((matrix * SIDE + row) * SIDE + column) * TILE;
}

/* A matrix product in a quarter of its memory. Each task's label is its place in the order of becoming ready,
 * if they run in that order. Returns the tiles that moved. */
static uint64_t multiply(const char *policy)
{
    begin(policy, 1, (size_t)3 * SIDE * SIDE / 4 * TILE);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            for (int k = 0; k < SIDE; k++)
                weft_task(&on_device, weft_value((k * SIDE + i) * SIDE + j), weft_in(tile(0, i, k), TILE),
                          weft_in(tile(1, k, j), TILE), weft_inout(tile(2, i, j), TILE));
    assert_ok(weft_wait());
    uint64_t tiles = simulated_fleet.bytes_moved / TILE;
    end();
    ck_assert_int_eq(launches, PRODUCTS);
    return tiles;
}

START_TEST(first_in_first_out_is_obeyed_when_memory_is_short)
{
    ck_assert_uint_gt(multiply(getenv("FIFO_POLICY")), PRODUCTS);
    for (int i = 0; i < PRODUCTS; i++) ck_assert_int_eq(launched[i], i);
}
END_TEST

static const char *const policies[] = {"auto", "ws", "locality", "affinity", "priority", "versioning"};

START_TEST(the_built_in_policies_run_waves)
{
    ck_assert_uint_le(multiply(policies[_i]), (uint64_t)6 * SIDE * SIDE);
}
END_TEST

static void take_time(void *const *arg)
{
    *(int *)arg[0] = launches;
    timeline_spend(weft_arg(arg, 1, int64_t));
}

START_TEST(an_endless_chain_does_not_starve_a_held_job)
{
    enum { TILES = 16, MOST_LINKS = 150000 };
    static weft_kernel on_host = {.name = "host", .cpu = take_time};
    static int gate, launches_before_last;
    begin("auto", 2, (size_t)TILES / 2 * TILE);
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < TILES; i++)
            weft_task(&on_device, weft_value(i), weft_inout(tile(0, 0, i), TILE), weft_in(&gate, 1));
        if (round > 0) continue;
        assert_ok(weft_drain());
        weft_task(&on_host, weft_out(&gate, 1), weft_value((int64_t)100 * MS));
    }
    weft_task(&on_host, weft_out(&launches_before_last, 1), weft_value((int64_t)0),
              weft_after(weft_in(tile(0, 0, TILES - 1), TILE)));
    int links = 0;
    for (; links < MOST_LINKS && !launches_before_last; links++)
        weft_task(&on_device, weft_value(0), weft_inout(tile(0, 0, 0), TILE), weft_in(&gate, 1));
    assert_ok(weft_wait());
    ck_assert_int_lt(links, MOST_LINKS);
    end();
}
END_TEST

/* ---- Shared locks ---- */

/* Threads run one at a time in a simulation, so plain counts will do. */
static GHashTable *takes; /* by mutex */
static int followed;
static _Thread_local bool is_worker;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (is_worker && takes)
        g_hash_table_insert(takes, mutex,
                            GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(takes, mutex)) + 1));
    return __real_pthread_mutex_lock(mutex);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void spend(void *const *arg)
{
    is_worker = weft_worker_id() != 0;
    followed += current_frame->task && current_frame->task->job.followed;
    timeline_spend(weft_arg(arg, 0, int));
}

static weft_kernel on_cpu = {.name = "cpu", .cpu = spend},
                   on_either = {.name = "either", .cpu = spend, .enqueue = never_called};

/* The cells that the device touches lie among the others. Long tasks go by the critical path. */
START_TEST(cpu_tasks_beside_a_device_seldom_take_a_shared_lock)
{
    enum { WORKERS = 128, CELLS = 2048, ROUNDS = 3, RARE = 256, TASKS = CELLS * ROUNDS };
    int ns = _i ? 5 * MS : MS / 5;
    begin("auto", WORKERS, 0);
    takes = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < TASKS; i++)
        weft_task(i % RARE ? &on_cpu : &on_either, weft_value(ns + i * 7919 % (ns / 2)),
                  weft_inout((int64_t *)memory + i % CELLS, 1));
    assert_ok(weft_wait());
    g_autoptr(GHashTable) counted = g_steal_pointer(&takes);
    end();
    ck_assert_int_gt(launches, 0);
    ck_assert_int_le(followed, TASKS / RARE);
    g_autoptr(GList) counts = g_hash_table_get_values(counted);
    ck_assert_ptr_nonnull(counts);
    for (const GList *count = counts; count; count = count->next)
        ck_assert_int_lt(GPOINTER_TO_INT(count->data), TASKS / 20);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("devices");
    TCase *tcase = suite_add_case(suite, "devices");
    tcase_add_test(tcase, first_in_first_out_is_obeyed_when_memory_is_short);
    tcase_add_loop_test(tcase, the_built_in_policies_run_waves, 0, COUNT_OF(policies));
    tcase_add_test(tcase, an_endless_chain_does_not_starve_a_held_job);
    tcase_add_loop_test(tcase, cpu_tasks_beside_a_device_seldom_take_a_shared_lock, 0, 2);
    return suite;
}
