/* Drives the OpenCL back end through its descriptor, as the runtime would, on the first device. */
#ifndef TEST_RIG_H
#define TEST_RIG_H

#include "devices/opencl/opencl.h"
#include "layer/gpu_layer.h"
#include "support.h"

/* The text of OpenCL C that needs no directives. */
#define SOURCE(...) #__VA_ARGS__

enum { RIG_MOST_COMMANDS = 1 << 14 };

/* Commands are numbered from 0 as they are accepted. */
extern struct rig {
    void *device;
    size_t accepted, reported;
    size_t report_of[RIG_MOST_COMMANDS]; /* each command's place among the reports, from 1; 0 until then */
    latch wakes;
} rig;

/* `host` supplies the settings. */
int rig_try_open(weft_device_host host);
void rig_open(void);
/* Settles, releases the buffers, and under the layer checks that no object is left. */
void rig_close(void);
/* A case whose tests each get an open device. */
TCase *rig_add_case(Suite *suite, const char *name);

int rig_try_allocate(size_t bytes, void **buffer);
void *rig_allocate(size_t bytes);
void rig_release(void *buffer);

int rig_copy(weft_copy copy);
int rig_upload(void *buffer, size_t offset, const void *from, size_t bytes);
int rig_download(void *to, void *buffer, size_t offset, size_t bytes);
/* A new buffer with those bytes on their way to it. */
void *rig_buffer(const void *from, size_t bytes);
/* Downloads the start of a buffer, and settles. */
void rig_fetch(void *to, void *buffer, size_t bytes);

int rig_poll(bool sleeping);
/* These poll until the commands are reported, or the device is lost. */
int rig_await(size_t command);
int rig_settle(void);

typedef struct rig_argument {
    weft_argument argument;
    const void *value;
} rig_argument;

// clang-format off
#define RIG_ACCESS(written, in, T, first, count)                                                    \
    {{WEFT_ARGUMENT_BUFFER, WEFT_TYPE_OF_((T){0}), written, sizeof(T), in, sizeof(T) * (first),     \
      sizeof(T) * (count)}, NULL}
#define READS(...) RIG_ACCESS(false, __VA_ARGS__)
#define WRITES(...) RIG_ACCESS(true, __VA_ARGS__)
#define VALUE(T, ...) \
    {{.kind = WEFT_ARGUMENT_VALUE, .type = WEFT_TYPE_OF_((T){0}), .size = sizeof(T)}, &(T){__VA_ARGS__}}
#define LOCAL(bytes) {{.kind = WEFT_ARGUMENT_LOCAL, .size = (bytes)}, NULL}
#define GROUPS(items, group) (weft_launch){.dimensions = 1, .grid = {items, 1, 1}, .workgroup = {group, 1, 1}}
#define GRID(items) (weft_launch){.dimensions = 1, .grid = {items, 1, 1}}
#define NO_GRID (weft_launch){.grid = {1, 1, 1}}
// clang-format on

/* Prepares and launches. `launch` supplies the geometry. */
int rig_launch(const weft_kernel *kernel, weft_launch launch, const rig_argument *arguments, size_t count);
#define LAUNCH(kernel, geometry, ...)                                 \
    rig_launch(kernel, geometry, (const rig_argument[]){__VA_ARGS__}, \
               sizeof((const rig_argument[]){__VA_ARGS__}) / sizeof(rig_argument))

void rig_expect(int status, int expected, const char *fragment, const char *file, int line);
#define assert_accepted(call) rig_expect(call, WEFT_OK, NULL, __FILE__, __LINE__)
#define assert_refused(call, code, fragment) rig_expect(call, code, fragment, __FILE__, __LINE__)

#endif
