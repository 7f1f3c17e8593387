/* The commands in flight on one device. Only that device's thread uses a port, but for its wakeup and
 * its counters. */
#ifndef WEFT_MEMORY_PORT_H
#define WEFT_MEMORY_PORT_H

#include "runtime/base/eventcount.h"
#include "runtime/base/spin.h"
#include "runtime/memory/meter.h"
#include <weft/device.h>

/* Commands that are waited for together. */
struct batch {
    struct batch *older, *newer;
    uint64_t serial;
    unsigned outstanding;                /* one more while it is open; 0 when it is over */
    bool abandoned;                      /* the device was lost first */
    void (*on_end)(struct batch *batch); /* may be NULL, and may free the batch */
    struct reading reading;
};

struct port {
    const weft_backend *backend;
    void *device;
    int number; /* among the devices in use */
    weft_device_host host;
    struct batch *oldest, *newest;
    uint64_t last_serial;
    uint64_t ran_ns, ended_ns_ago; /* of the command about to be reported, if the device has told */
    bool lost;
    char loss[256]; /* why */
    struct eventcount wakeup;
    struct meter meter;
    _Atomic uint64_t bytes_up, bytes_down, bytes_within;
};

/* `port->backend` and the settings in `port->host` are set. If this fails twice, the port is lost. */
void port_open(struct port *port, int index);
void port_close(struct port *port);
/* Passes on what the back end returned, and for a failure sets weft_error() to its reason. */
int port_check(struct port *port, int status);
/* Ends all batches as abandoned. No command may still be touching host memory. */
void port_lose(struct port *port, const char *reason);

void batch_open(struct port *port, struct batch *batch, void (*on_end)(struct batch *batch));
void batch_close(struct port *port, struct batch *batch);

int port_copy(struct port *port, struct batch *batch, const weft_copy *copy);
int port_launch(struct port *port, struct batch *batch, const weft_launch *launch);

static inline bool port_has_passed(const struct port *port, uint64_t serial)
{
    return !port->oldest || port->oldest->serial > serial;
}

void port_poll(struct port *port);
/* After a refusal: finds out whether the device is lost, even if nothing is in flight. */
void port_probe(struct port *port);

/* One step of waiting: spins at first, and later sleeps unless `has_work` finds some at the last moment.
 * `timed` keeps the sleep short even if nothing is in flight. */
void port_idle(struct port *port, struct spin *spin, bool timed, bool (*has_work)(void *data), void *data);

#endif
