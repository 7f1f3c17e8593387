/* The layer itself: each rule fires, sound programs pass, and the controls do what they say. */
#include "rig.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/opencl.h>

enum { BYTES = 1 << 17 };

static cl_device_id ids[2];
static cl_context context;
static cl_command_queue first, second;
static cl_mem buffer;
static cl_event event;
static char host[BYTES];

static const size_t origin[3], one = 1;

static void device_open(void)
{
    cl_platform_id platform;
    ck_assert_int_eq(clGetPlatformIDs(1, &platform, NULL), 0);
    ck_assert_int_eq(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 2, ids, NULL), 0);
    ck_assert(gpu_layer_is_active());
    context = clCreateContext(NULL, 1, ids, NULL, NULL, NULL);
    first = clCreateCommandQueue(context, ids[0], 0, NULL);
    second = clCreateCommandQueue(context, ids[0], 0, NULL);
    buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
}

static cl_program program;
static cl_kernel kernel;

static void kernel_make(const char *name)
{
    const char *source = "kernel void writes(global int *x) {} kernel void reads(global const int *x) {}"
                         "kernel void constants(constant int *x) {} kernel void locals(local int *x) {}";
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    ck_assert_int_eq(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), 0);
    kernel = clCreateKernel(program, name, NULL);
    ck_assert_int_eq(*name == 'l' ? clSetKernelArg(kernel, 0, 50 << 10, NULL)
                                  : clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer),
                     0);
}

static cl_int kernel_run(const char *name, size_t grid, size_t group)
{
    kernel_make(name);
    return clEnqueueNDRangeKernel(second, kernel, 1, NULL, &grid, &group, 0, NULL, NULL);
}

static cl_int write_start(void)
{
    return clEnqueueWriteBuffer(first, buffer, CL_FALSE, 0, 8, host, 0, NULL, &event);
}

static cl_int read_start(cl_command_queue queue, cl_uint waits)
{
    return clEnqueueReadBuffer(queue, buffer, CL_FALSE, 64, 8, host + 64, waits, waits ? &event : NULL,
                               waits || queue == second ? NULL : &event);
}

static cl_int status_get(void)
{
    cl_int status;
    ck_assert_int_eq(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL),
                     0);
    return status;
}

static void completion_poll(void)
{
    clFlush(first);
    while (status_get() > CL_COMPLETE) usleep(100);
}

static latch called;

static void CL_CALLBACK callback_block(cl_event done, cl_int status, void *data)
{
    (void)done, (void)status, (void)data;
    clFinish(second);
    latch_raise(&called);
}

static void rectangle_write(size_t slice)
{
    clEnqueueWriteBufferRect(first, buffer, CL_TRUE, origin, origin, (size_t[]){4, 2, 2}, 8, slice, 0, 0,
                             host, 0, NULL, NULL);
}

static void other_context_wait(void)
{
    cl_event foreign = clCreateUserEvent(clCreateContext(NULL, 1, ids + 1, NULL, NULL, NULL), NULL);
    clEnqueueMarkerWithWaitList(first, 1, &foreign, NULL);
}

/* The rule that a program breaks, and then its calls. */
#define OFFENCES(X)                                                                                      \
    X("read while another queue may change it", write_start(), read_start(second, 0))                    \
    X("read while another queue may change it", write_start(), completion_poll(), read_start(second, 0)) \
    X("changed while another queue may use it", read_start(first, 0), kernel_run("writes", 1, 1))        \
    X("another queue that has not been flushed", write_start(), read_start(second, 1))                   \
    X("polled before its queue is flushed", write_start(), status_get())                                 \
    X("never waited for", read_start(first, 0), completion_poll(), clReleaseEvent(event))                \
    X("slice pitch of 20", rectangle_write(20))                                                          \
    X("slice pitch of 8", rectangle_write(8))                                                            \
    X("misaligned, at 128",                                                                              \
      clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 8}, NULL))     \
    X("the grid is empty", kernel_run("reads", 0, 1))                                                    \
    X("does not divide", kernel_run("reads", 10, 4))                                                     \
    X("work-group of 512 is too large", kernel_run("reads", 512, 512))                                   \
    X("too much local memory", kernel_run("locals", 1, 1))                                               \
    X("constant buffer is too large", kernel_run("constants", 1, 1))                                     \
    X("a context has 2 devices", clCreateContext(NULL, 2, ids, NULL, NULL, NULL))                        \
    X("event of another context", other_context_wait())                                                  \
    X("in a callback", write_start(), clFlush(first),                                                    \
      clSetEventCallback(event, CL_COMPLETE, callback_block, NULL), latch_await(&called, 1))             \
    X("released or unknown buffer", clReleaseMemObject(buffer), write_start())                           \
    X("behind a failed command", first_command_fail(), write_start(), clFinish(first))

static void first_command_fail(void)
{
    LAYER_SET(fail_command, 1);
}

#define OFFENCE_RULE(rule, ...) rule,
#define OFFENCE_COMMIT(rule, ...) \
    if (index-- == 0) (void)(__VA_ARGS__);

static const char *const rules[] = {OFFENCES(OFFENCE_RULE)};

START_TEST(each_rule_fires)
{
    LAYER_SET(lenient, 1);
    int index = _i;
    OFFENCES(OFFENCE_COMMIT)
    assert_contains(gpu_layer_violation(), rules[_i]);
    ck_assert_uint_eq(gpu_layer_count().violations, 1);
}
END_TEST

START_TEST(a_broken_rule_aborts)
{
    capture_begin();
    rectangle_write(20);
}
END_TEST

START_TEST(a_forked_child_breaks_a_rule)
{
    LAYER_SET(lenient, 1);
    pid_t child = check_fork();
    if (!child) _exit(clFlush(first) && gpu_layer_count().violations == 1 ? 0 : 1);
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
}
END_TEST

START_TEST(a_leak_aborts_at_exit)
{
    capture_begin();
    LAYER_SET(check_leaks, 1);
}
END_TEST

START_TEST(a_sound_program_is_counted)
{
    write_start();
    clFlush(first);
    read_start(second, 1);
    read_start(first, 1);
    ck_assert_int_eq(kernel_run("reads", 8, 4), 0);
    clFinish(first);
    clEnqueueCopyBuffer(second, buffer, buffer, 0, 100, 5, 0, NULL, NULL);
    clFinish(second);
    rectangle_write(24);

    gpu_layer_counts counts = gpu_layer_count();
    ck_assert(counts.uploaded == 24 && counts.downloaded == 16 && counts.copied == 5 &&
              counts.pageable == 40);
    ck_assert(counts.launches == 1 && counts.builds == 1 && counts.arguments_set == 1 && counts.flushes == 1);
    ck_assert(counts.live_objects == 7 && counts.memory_used == BYTES && counts.events_awaited == 2);
    char name[8];
    ck_assert_int_eq(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof name, name, NULL),
                     CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}
END_TEST

START_TEST(engines_take_their_time_apart)
{
    LAYER_SET(kernel_us, FOREVER_US);
    kernel_make("reads");
    cl_event running;
    clEnqueueNDRangeKernel(second, kernel, 1, NULL, &one, NULL, 0, NULL, &running);
    clFlush(second);
    read_start(first, 0);
    ck_assert_int_eq(clWaitForEvents(1, &event), 0);

    LAYER_SET(kernel_us, 1); /* on another queue, but the same engine */
    clEnqueueNDRangeKernel(first, kernel, 1, NULL, &one, NULL, 0, NULL, &event);
    clFlush(first);
    usleep(50000);
    ck_assert_int_gt(status_get(), CL_COMPLETE);
    gpu_layer_hurry();
    ck_assert_int_eq(clWaitForEvents(2, (cl_event[]){running, event}), 0);
}
END_TEST

START_TEST(faults_strike_where_they_are_set)
{
    LAYER_SET(fail_call, gpu_layer_count().calls + 2);
    LAYER_SET(fail_from, gpu_layer_count().calls + 4);
    for (int call = 1; call <= 5; call++) ck_assert_int_eq(clFlush(first) == 0, call == 1 || call == 3);
    LAYER_SET(fail_from, 0);

    LAYER_SET(lose_device, _i);
    write_start();
    clFlush(first);
    LAYER_SET(lose_at, gpu_layer_count().calls + 1);
    ck_assert_int_eq(clFlush(first) != 0, _i == 0);
    ck_assert_int_eq(status_get() < 0, _i == 0);
    ck_assert_int_eq(clFinish(first) != 0, _i == 0);
}
END_TEST

START_TEST(the_environment_shapes_the_device)
{
    setenv("GPU_LAYER_MEMORY", "192K", 1);
    setenv("GPU_LAYER_LARGEST_BUFFER", "131072", 1);
    setenv("GPU_LAYER_LARGEST_GROUP", "32", 1);
    device_open();
    weft_device_info info;
    ck_assert_int_eq(opencl_backend.discover(&info, 1), 1);
    ck_assert_str_eq(info.type, "GPU");
    ck_assert(info.memory == 192 << 10 && info.largest_buffer == BYTES &&
              gpu_layer_get().largest_group == 32);
    ck_assert_ptr_null(clCreateBuffer(context, 0, BYTES + 1, NULL, NULL));
    rectangle_write(16);
    buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    ck_assert_ptr_nonnull(buffer);
    ck_assert_int_eq(write_start(), CL_MEM_OBJECT_ALLOCATION_FAILURE);
}
END_TEST

/* The driver's threads should be idle when the process exits. */
static void device_settle(void)
{
    LAYER_SET(lenient, 1);
    clFinish(first);
    clFinish(second);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("rules");
    TCase *open = suite_add_case(suite, "open device");
    tcase_add_checked_fixture(open, device_open, device_settle);
    tcase_add_loop_test(open, each_rule_fires, 0, COUNT_OF(rules));
    tcase_add_test(open, a_forked_child_breaks_a_rule);
    tcase_add_test(open, a_sound_program_is_counted);
    tcase_add_test(open, engines_take_their_time_apart);
    tcase_add_loop_test(open, faults_strike_where_they_are_set, 0, 2);
    TCase *aborts = suite_add_case(suite, "aborts");
    tcase_add_checked_fixture(aborts, device_open, NULL);
    tcase_add_test_raise_signal(aborts, a_broken_rule_aborts, SIGABRT);
    tcase_add_test_raise_signal(aborts, a_leak_aborts_at_exit, SIGABRT);
    tcase_add_test(suite_add_case(suite, "own device"), the_environment_shapes_the_device);
    return suite;
}
