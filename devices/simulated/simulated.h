/* Devices whose commands move no data and run no code, but take virtual time. */
#ifndef WEFT_SIMULATED_H
#define WEFT_SIMULATED_H

#include <weft/device.h>

struct simulated_device {
    const char *name;
    size_t memory;
    double bandwidth;  /* of each direction of its link, in bytes a ns */
    double latency_ns; /* for which a copy holds the link, besides that */
    double launch_ns;  /* from a launch to the earliest start of its kernel */
};

struct simulated_fleet {
    struct simulated_device devices[32];
    int count;
    /* How long a kernel runs on that device. */
    int64_t (*kernel_ns)(const weft_launch *launch, int device);
    /* How long the device idles before the kernel, when it could start. NULL for not at all. It is called at
     * the launch, and may spend the driver's time. */
    int64_t (*idle_ns)(const weft_launch *launch, int device);

    /* The back end adds to these. */
    uint64_t bytes_moved; /* to and from the host */
    int64_t busy_until;
};

/* Set it before the runtime starts. */
extern struct simulated_fleet simulated_fleet;
extern const weft_backend simulated_backend;

#endif
