#include "group.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define LIBRARY "libweft-mpi.so.0"

weft_transport group = {.abi = WEFT_TRANSPORT_ABI, .ranks = 1};

uint64_t group_job;

static bool joined, connected;
static char fault[1024];

int weft_join(const weft_transport *transport)
{
    if (joined)
        return weft_refuse(NULL, 0, WEFT_EINVAL, "the ranks of arrays are set already: join before all else");
    if (transport && transport->abi != WEFT_TRANSPORT_ABI)
        return weft_refuse(NULL, 0, WEFT_EINVAL,
                           "the transport was built for version %u of its interface, not %u", transport->abi,
                           WEFT_TRANSPORT_ABI);
    if (transport) group = *transport;
    joined = true;
    return 0;
}

/* Beside this library, or wherever the system finds it. MPI's own plug-ins need its symbols to be global. */
static void *library_load(void)
{
    Dl_info self;
    char path[PATH_MAX];
    const char *slash = dladdr(&group, &self) ? strrchr(self.dli_fname, '/') : NULL;
    if (slash) snprintf(path, sizeof path, "%.*s/" LIBRARY, (int)(slash - self.dli_fname), self.dli_fname);
    void *library = slash ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    return library ? library : dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
}

/* Ranks that carried on alone would each do all the work, and overwrite each other's output. */
static void join_launched(void)
{
    if (joined) return;
    void *library = weft_is_launched() ? library_load() : RTLD_DEFAULT;
    const char *cause = weft_is_launched() && !library ? dlerror() : NULL;
    int (*join_world)(void) = cause ? NULL : (int (*)(void))dlsym(library, "weft_mpi_join_world");
    if (join_world && join_world() != 0) cause = weft_error();
    if (!cause && !joined && weft_is_launched())
        cause = "the program has a static copy of Weft, and MPI needs the shared one";
    joined = true;
    if (!cause) return;
    snprintf(fault, sizeof fault, "this process cannot reach the other ranks of its job: %s", cause);
    weft_refuse(NULL, 0, WEFT_ECONFIG, "%s", fault);
}

static void group_join(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, join_launched);
}

int weft_rank(void)
{
    group_join();
    return group.rank;
}

int weft_ranks(void)
{
    group_join();
    return group.ranks;
}

/* ---- What a recorded graph repeats ---- */

static int note_repeat(const void *word)
{
    call_note(*(const uint64_t *)word);
    return 0;
}

static int end_repeat(const void *unused)
{
    (void)unused;
    call_end();
    return 0;
}

void call_record_note(uint64_t word)
{
    weft_record_call(note_repeat, &word, sizeof word, NULL, 0);
}

void call_record_end(void)
{
    weft_record_call(end_repeat, NULL, 0, NULL, 0);
}

int call_forbid_recording(const char *name)
{
    if (!weft_recording()) return 0;
    return weft_refuse(NULL, 0, WEFT_EINVAL, "%s cannot come between weft_graph_begin and weft_graph_end",
                       name);
}

/* One call of the transport. */
struct exchange {
    enum weft_role role;
    weft_item access, site;
    int peer;
    const weft_reducer *op;
};

static int exchange_submit(const void *data)
{
    const struct exchange *self = data;
    if (weft_recording())
        return weft_record_call(exchange_submit, self, sizeof *self, (weft_item[]){self->access, self->site},
                                2);
    if (self->role == WEFT_ROLE_COLLECTIVE) return group.allreduce(self->access, self->op, self->site);
    return (self->role == WEFT_ROLE_SEND ? group.send : group.recv)(self->access, self->peer, self->site);
}

/* ---- Moving bytes ---- */

int weft_allreduce_at(weft_item inout, const weft_reducer *op, weft_item site)
{
    group_join();
    if (fault[0]) return weft_refuse(&inout, 1, WEFT_ECONFIG, "%s", fault);
    if (group.ranks == 1) return 0;
    call_note(CALL_ALLREDUCE);
    int status = exchange_submit(&(struct exchange){WEFT_ROLE_COLLECTIVE, inout, site, .op = op});
    call_end();
    return status;
}

static void job_draw(void)
{
    if (getrandom(&group_job, sizeof group_job, GRND_NONBLOCK) == sizeof group_job) return;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    group_job = ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec) ^ (uint64_t)getpid() << 40;
}

int group_connect(void)
{
    if (connected) return 0;
    job_draw();
    int status = weft_allreduce(weft_inout(&group_job, 1), &weft_sum_u64);
    if (status == 0 && group.ranks > 1) status = weft_wait_on(weft_inout(&group_job, 1));
    connected = status == 0;
    return status;
}

void box_copy(const struct box *from, const struct box *to)
{
    size_t element = from->element;
    for (size_t z = 0; z < from->size[2]; z++)
        for (size_t y = 0; y < from->size[1]; y++)
            memcpy(to->data + (z * to->plane + y * to->ld) * element,
                   from->data + (z * from->plane + y * from->ld) * element, from->size[0] * element);
}

static void copy_cpu(void *const *arg)
{
    size_t nx = weft_arg(arg, 0, size_t), ny = weft_arg(arg, 1, size_t), nz = weft_arg(arg, 2, size_t);
    box_copy(&(struct box){arg[3], 1, {nx, ny, nz}, weft_arg(arg, 4, size_t), weft_arg(arg, 5, size_t)},
             &(struct box){arg[6], 1, {nx, ny, nz}, weft_arg(arg, 7, size_t), weft_arg(arg, 8, size_t)});
}

static const char copy_source[] =
    "kernel void weft_copy_box(ulong nx, ulong ny, ulong nz, global const uchar *from, ulong from_ld,"
    "                          ulong from_plane, global uchar *to, ulong to_ld, ulong to_plane)"
    "{"
    "    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);"
    "    if (x < nx && y < ny && z < nz)"
    "        to[z * to_plane + y * to_ld + x] = from[z * from_plane + y * from_ld + x];"
    "}";

static weft_item bytes_item(struct box box, enum weft_mode mode)
{
    box.size[0] *= box.element;
    box.ld *= box.element;
    box.plane *= box.element;
    box.element = 1;
    return box_item(&box, 3, mode);
}

/* A kernel with a device version starts the drivers, which a program of CPU kernels must be spared. */
static int copy_submit(const struct move *move, const weft_item *site)
{
    static const weft_version on_device = {.name = "weft_copy_box", .opencl = copy_source};
    static weft_kernel kernels[] = {
        {.name = "(copy)", .cpu = copy_cpu},
        {.name = "(copy)", .cpu = copy_cpu, .versions = &on_device, .version_count = 1}};
    size_t nx = move->to.size[0] * move->to.element, ny = move->to.size[1], nz = move->to.size[2];
    const weft_item items[] = {weft_value(nx),
                               weft_value(ny),
                               weft_value(nz),
                               bytes_item(move->from, WEFT_IN),
                               bytes_item(move->to, WEFT_OUT),
                               weft_grid(nx, ny, nz),
                               *site};
    return weft_submit(&kernels[move->may_use_device], items, sizeof items / sizeof *items);
}

int move_submit(const struct move *move, const weft_item *site)
{
    bool sends = move->from_rank == group.rank, receives = move->to_rank == group.rank;
    if (sends && receives) return copy_submit(move, site);
    if (!sends && !receives) return 0;
    return exchange_submit(sends ? &(struct exchange){WEFT_ROLE_SEND, box_item(&move->from, 3, WEFT_IN),
                                                      *site, .peer = move->to_rank}
                                 : &(struct exchange){WEFT_ROLE_RECEIVE, box_item(&move->to, 3, WEFT_OUT),
                                                      *site, .peer = move->from_rank});
}
