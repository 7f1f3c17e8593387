#include "rig.h"

#include <string.h>
#include <unistd.h>

enum { MOST_BUFFERS = 256, MOST_KERNELS = 64, MOST_ARGUMENTS = 16 };

struct rig rig;

static struct {
    void *buffer;
    size_t bytes;
} buffers[MOST_BUFFERS];

static struct {
    const weft_kernel *kernel;
    void *memo;
} memos[MOST_KERNELS];

static bool polling;

static void command_completed(void *self, void *tag)
{
    size_t command = (size_t)tag;
    if (self != &rig || !polling || command >= rig.accepted || rig.report_of[command])
        ck_abort_msg("command %zu is reported out of turn", command);
    rig.report_of[command] = ++rig.reported;
}

static void rig_wake(void *self)
{
    latch_raise(&((struct rig *)self)->wakes);
}

static int enqueue_call(int (*enqueue)(void *queue, void *const *arg), void *queue, void *const *arg)
{
    return enqueue(queue, arg);
}

int rig_try_open(weft_device_host host)
{
    memset(&rig, 0, sizeof rig);
    memset(memos, 0, sizeof memos);
    host.self = &rig;
    host.completed = command_completed;
    host.wake = rig_wake;
    host.call_enqueue = enqueue_call;
    weft_device_info info;
    opencl_backend.discover(&info, 1);
    return opencl_backend.open(0, &host, &rig.device);
}

void rig_open(void)
{
    assert_accepted(rig_try_open((weft_device_host){0}));
}

void rig_close(void)
{
    rig_settle();
    for (int i = 0; i < MOST_BUFFERS; i++)
        if (buffers[i].buffer) rig_release(buffers[i].buffer);
    opencl_backend.close(rig.device);
    ck_assert_uint_eq(gpu_layer_count().live_objects, 0);
}

TCase *rig_add_case(Suite *suite, const char *name)
{
    TCase *tcase = suite_add_case(suite, name);
    tcase_add_checked_fixture(tcase, rig_open, rig_close);
    return tcase;
}

static int buffer_index(const void *buffer)
{
    int i = 0;
    while (buffers[i].buffer != buffer) ck_assert_int_lt(++i, MOST_BUFFERS);
    return i;
}

int rig_try_allocate(size_t bytes, void **buffer)
{
    int status = opencl_backend.allocate(rig.device, bytes, buffer), i = buffer_index(NULL);
    if (status) return status;
    buffers[i].buffer = *buffer;
    buffers[i].bytes = bytes;
    return WEFT_OK;
}

void *rig_allocate(size_t bytes)
{
    void *buffer;
    assert_accepted(rig_try_allocate(bytes, &buffer));
    return buffer;
}

void rig_release(void *buffer)
{
    int i = buffer_index(buffer);
    opencl_backend.release(rig.device, buffer, buffers[i].bytes);
    buffers[i].buffer = NULL;
}

static int command_count(int status)
{
    if ((!status || status == WEFT_ETASK) && ++rig.accepted == RIG_MOST_COMMANDS)
        ck_abort_msg("too many commands");
    return status;
}

int rig_copy(weft_copy copy)
{
    return command_count(opencl_backend.copy(rig.device, &copy, (void *)rig.accepted));
}

int rig_upload(void *buffer, size_t offset, const void *from, size_t bytes)
{
    return rig_copy((weft_copy){{buffer, offset, 0, 0}, {NULL, (size_t)from, 0, 0}, bytes, 1, 1});
}

int rig_download(void *to, void *buffer, size_t offset, size_t bytes)
{
    return rig_copy((weft_copy){{NULL, (size_t)to, 0, 0}, {buffer, offset, 0, 0}, bytes, 1, 1});
}

void *rig_buffer(const void *from, size_t bytes)
{
    void *buffer = rig_allocate(bytes);
    assert_accepted(rig_upload(buffer, 0, from, bytes));
    return buffer;
}

void rig_fetch(void *to, void *buffer, size_t bytes)
{
    assert_accepted(rig_download(to, buffer, 0, bytes));
    assert_accepted(rig_settle());
}

int rig_poll(bool sleeping)
{
    polling = true;
    int status = opencl_backend.poll(rig.device, sleeping);
    polling = false;
    return status;
}

int rig_await(size_t command)
{
    while (!rig.report_of[command]) {
        int status = rig_poll(false);
        if (status) return status;
        if (!rig.report_of[command]) usleep(100);
    }
    return WEFT_OK;
}

int rig_settle(void)
{
    int status = WEFT_OK;
    for (size_t command = 0; !status && command < rig.accepted; command++) status = rig_await(command);
    return status;
}

int rig_launch(const weft_kernel *kernel, weft_launch launch, const rig_argument *arguments, size_t count)
{
    int k = 0;
    while (memos[k].kernel && memos[k].kernel != kernel) k++;
    memos[k].kernel = kernel;

    weft_argument given[MOST_ARGUMENTS];
    void *arg[MOST_ARGUMENTS];
    for (size_t i = 0; i < count; i++) {
        given[i] = arguments[i].argument;
        given[i].buffer = NULL;
        arg[i] = (void *)arguments[i].value;
    }
    launch.kernel = kernel;
    launch.arg = arg;
    launch.arguments = given;
    launch.count = count;
    launch.memo = &memos[k].memo;
    int status = opencl_backend.prepare(rig.device, &launch);
    if (status || launch.empty) return status;
    for (size_t i = 0; i < count; i++) given[i].buffer = arguments[i].argument.buffer;
    return command_count(opencl_backend.launch(rig.device, &launch, (void *)rig.accepted));
}

void rig_expect(int status, int expected, const char *fragment, const char *file, int line)
{
    const char *error = status ? opencl_backend.error(rig.device) : "no error";
    if (status != expected)
        ck_abort_msg("%s:%d: status %d, not %d: %.3000s", file, line, status, expected, error);
    if (fragment) expect_text(error, fragment, file, line);
}
