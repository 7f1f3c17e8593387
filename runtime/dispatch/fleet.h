/* The devices in use. No driver starts before a kernel with a device version is submitted. */
#ifndef WEFT_DISPATCH_FLEET_H
#define WEFT_DISPATCH_FLEET_H

#include "runtime/base/settings.h"
#include "runtime/graph/request.h"
#include <weft/device.h>

struct fleet_choice {
    weft_device_info found[MAX_DEVICES_FOUND];
    int found_count;
    int used[WEFT_MAX_DEVICES], used_count; /* indices in `found` */
    bool last_resort;                       /* they take only what no CPU worker can */
};

int fleet_choose(struct fleet_choice *choice, const struct settings *settings);
size_t fleet_memory_limit(const weft_device_info *info, const struct settings *settings);

void fleet_setup(void);
/* No task is left. */
void fleet_stop(void);
/* In a forked child, where drivers that the parent started would hang. */
void fleet_abandon(void);

/* Starts the devices if need be. Returns their number, or a status. */
int fleet_start(void);
/* How many have started. */
int fleet_size(void);
struct offload *fleet_device(int device);

/* Sets `request->places`, or says why nothing can run it. */
int fleet_find_places(struct request *request);
void fleet_wake(uint32_t places);
/* Wakes only devices that have tasks in flight, which a new task might be queued behind. */
void fleet_wake_busy(uint32_t places);

#endif
