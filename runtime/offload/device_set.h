/* The devices in use. No driver starts before a kernel with a device version is submitted. */
#ifndef WEFT_OFFLOAD_DEVICE_SET_H
#define WEFT_OFFLOAD_DEVICE_SET_H

#include "runtime/base/settings.h"
#include "runtime/graph/request.h"
#include <weft/device.h>

struct device_set_choice {
    weft_device_info found[MAX_DEVICES_FOUND];
    int found_count;
    int used[WEFT_MAX_DEVICES], used_count; /* indices in `found` */
    bool last_resort;                       /* they take only what no CPU worker can */
};

int device_set_choose(struct device_set_choice *choice, const struct settings *settings);
size_t device_set_memory_limit(const weft_device_info *info, const struct settings *settings);

void device_set_setup(void);
/* No task is left. */
void device_set_stop(void);
/* In a forked child, where drivers that the parent started would hang. */
void device_set_abandon(void);

/* Starts the devices if need be. Returns their number, or a status. */
int device_set_start(void);
/* How many have started. */
int device_set_size(void);
struct offload *device_set_device(int device);

/* Sets `request->places`, or says why nothing can run it. */
int device_set_find_places(struct request *request);
void device_set_wake(uint32_t places);
/* Wakes only devices that have tasks in flight, which a new task might be queued behind. */
void device_set_wake_busy(uint32_t places);

#endif
