#include "runtime/memory/port.h"

#include "runtime/base/error.h"
#include "runtime/model/costs.h"
#include "runtime/trace/record.h"
#include <stdio.h>

/* Drivers may call back late or never, so a sleep is a fraction of the time waited so far. */
enum { SHORTEST_SLEEP_NS = 50000, LONGEST_SLEEP_NS = 2000000, SLEEP_FRACTION = 8 };

static void batch_end(struct port *port, struct batch *batch)
{
    *(batch->older ? &batch->older->newer : &port->oldest) = batch->newer;
    *(batch->newer ? &batch->newer->older : &port->newest) = batch->older;
    batch->outstanding = 0;
    if (batch->on_end) batch->on_end(batch);
}

void batch_open(struct port *port, struct batch *batch, void (*on_end)(struct batch *batch))
{
    *batch = (struct batch){
        .older = port->newest, .serial = ++port->last_serial, .outstanding = 1, .on_end = on_end};
    *(port->newest ? &port->newest->newer : &port->oldest) = batch;
    port->newest = batch;
}

void batch_close(struct port *port, struct batch *batch)
{
    if (--batch->outstanding == 0) batch_end(port, batch);
}

/* A command's tag is its batch, with its engine in the bits that alignment leaves free. */
static void *tag_of(struct batch *batch, enum trace_engine engine)
{
    return (char *)batch + engine;
}

static void on_completed(void *self, void *tag)
{
    struct port *port = self;
    enum trace_engine engine = (uintptr_t)tag % TRACE_ENGINES;
    struct batch *batch = (struct batch *)((char *)tag - engine);
    TRACE(done, port->number, batch->serial, engine, port->ran_ns, port->ended_ns_ago);
    port->ran_ns = port->ended_ns_ago = 0;
    if (batch->reading.engines[engine].outstanding)
        meter_end(&port->meter, &batch->reading, engine, port->number, clock_ticks());
    batch_close(port, batch);
}

static void on_timed(void *self, uint64_t ns, uint64_t ns_ago)
{
    struct port *port = self;
    port->ran_ns = ns;
    port->ended_ns_ago = ns_ago;
}

static void on_wake(void *self)
{
    eventcount_notify(&((struct port *)self)->wakeup);
}

int port_check(struct port *port, int status)
{
    if (status == 0) return 0;
    return error_set(status, "%s", port->device ? port->backend->error(port->device) : OUT_OF_MEMORY);
}

void port_lose(struct port *port, const char *reason)
{
    port->lost = true;
    snprintf(port->loss, sizeof port->loss, "%s", reason);
    while (port->oldest) {
        port->oldest->abandoned = true;
        batch_end(port, port->oldest);
    }
}

void port_open(struct port *port, int index)
{
    port->host.self = port;
    port->host.completed = on_completed;
    port->host.wake = on_wake;
    port->host.timed = trace_is_on ? on_timed : NULL;
    if (port->backend->open(index, &port->host, &port->device) == 0) return;
    port_close(port);
    if (port_check(port, port->backend->open(index, &port->host, &port->device)))
        port_lose(port, weft_error());
}

void port_close(struct port *port)
{
    if (port->device) port->backend->close(port->device);
}

int port_copy(struct port *port, struct batch *batch, const weft_copy *copy)
{
    bool metered = load_relaxed(&costs_are_wanted);
    uint64_t queued = trace_is_on || metered ? clock_ticks() : 0;
    int status = port->backend->copy(port->device, copy, tag_of(batch, trace_engine_of(copy)));
    if (status) return port_check(port, status);
    TRACE_AT(queued, copy, port->number, batch->serial, copy);
    size_t bytes = copy->run * copy->rows * copy->planes;
    if (metered) meter_queue(&batch->reading, trace_engine_of(copy), queued, bytes);
    batch->outstanding++;
    _Atomic uint64_t *moved = !copy->from.buffer ? &port->bytes_up
                              : !copy->to.buffer ? &port->bytes_down
                                                 : &port->bytes_within;
    store_relaxed(moved, load_relaxed(moved) + bytes);
    return 0;
}

int port_launch(struct port *port, struct batch *batch, const weft_launch *launch)
{
    if (load_relaxed(&costs_are_wanted)) meter_queue(&batch->reading, TRACE_KERNELS, clock_ticks(), 0);
    int status = port->backend->launch(port->device, launch, tag_of(batch, TRACE_KERNELS));
    if (status == 0 || status == WEFT_ETASK) batch->outstanding++;
    return port_check(port, status);
}

static void poll_device(struct port *port, bool sleeping)
{
    if (port->backend->poll(port->device, sleeping) != 0) port_lose(port, port->backend->error(port->device));
}

void port_poll(struct port *port)
{
    if (port->oldest) poll_device(port, false);
}

void port_probe(struct port *port)
{
    if (!port->lost) poll_device(port, false);
}

void port_idle(struct port *port, struct spin *spin, bool timed, bool (*has_work)(void *data), void *data)
{
    int64_t waited = spin_pause(spin);
    if (waited < SPIN_BEFORE_SLEEP_NS) return;
    const struct batch *oldest = port->oldest;
    unsigned token = eventcount_prepare(&port->wakeup);
    if (oldest) poll_device(port, true);
    if (oldest != port->oldest || has_work(data)) return;
    size_t timeout = size_min(size_max((size_t)waited / SLEEP_FRACTION, SHORTEST_SLEEP_NS), LONGEST_SLEEP_NS);
    eventcount_wait(&port->wakeup, token, oldest || timed ? (int64_t)timeout : NO_TIMEOUT);
}
