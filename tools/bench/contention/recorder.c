/* This file must not call the hooks. So it uses operators on its atomic objects, and GLib's mutex. */
#include "contention/recorder.h"

#include <err.h>
#include <glib.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>

#include "contention/hooks.h"
#include "support.h"

/* Touching the log's first pages beforehand keeps page faults out of the time for which locks are held. */
enum { MOST_WRITES = 1 << 25, TOUCHED_WRITES = 1 << 21, MOST_HELD = 8 };

static struct write *writes;
static _Atomic bool is_on;
static _Atomic uint32_t thread_count;

static struct counts {
    _Atomic long writes, membarriers, sleeps, wake_calls, woken, most_woken, waits, wake_ups_in_waits;
} counts;

static _Thread_local struct {
    uint32_t number;
    bool is_waiting;
    int held_count;
    struct hold {
        uintptr_t address;
        double since;
    } held[MOST_HELD];
} self;

struct range {
    uintptr_t start, size;
};

static GMutex mutex; /* guards task_ranges, and raising most_woken */
static GArray *task_ranges;

static uint32_t hold_end(uintptr_t address)
{
    for (int i = 0; i < self.held_count; i++) {
        if (self.held[i].address != address) continue;
        double ns = (clock_seconds() - self.held[i].since) * 1e9;
        self.held[i] = self.held[--self.held_count];
        return (uint32_t)CLAMP(ns, 1, UINT32_MAX);
    }
    return 0;
}

static void write_log(uintptr_t address, const void *site)
{
    uint32_t held_ns = hold_end(address);
    if (!is_on) return;
    if (!self.number) self.number = ++thread_count;
    long index = counts.writes++;
    if (index >= MOST_WRITES) errx(1, "the log is full after %d writes", MOST_WRITES);
    writes[index] = (struct write){address, (uintptr_t)site, self.number, held_ns};
}

void hook_write(const volatile void *address)
{
    write_log((uintptr_t)address, __builtin_return_address(0));
}

void hook_locked(const volatile void *address)
{
    if (self.held_count < MOST_HELD)
        self.held[self.held_count++] = (struct hold){(uintptr_t)address, clock_seconds()};
}

static void wake_count(long woken)
{
    counts.wake_calls++;
    counts.woken += woken;
    if (woken <= counts.most_woken) return;
    g_mutex_lock(&mutex);
    if (woken > counts.most_woken) counts.most_woken = woken;
    g_mutex_unlock(&mutex);
}

long hook_syscall(long number, const long arg[6])
{
    int operation = number == SYS_futex ? (int)arg[1] & FUTEX_CMD_MASK : -1;
    bool sleeps = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    bool wakes = operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET;
    if (is_on && sleeps) counts.sleeps++;
    if (is_on && number == SYS_membarrier && (int)arg[0] == MEMBARRIER_CMD_PRIVATE_EXPEDITED)
        counts.membarriers++;
    if (wakes) write_log((uintptr_t)arg[0], __builtin_return_address(0));

    long result = (syscall)(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
    if (is_on && wakes && result > 0) wake_count(result);
    if (is_on && sleeps && result == 0 && self.is_waiting) counts.wake_ups_in_waits++;
    return result;
}

/* Task records are told by how their alignment is spelt. If that changes, they count as any other memory. */
void *hook_aligned_alloc(const char *alignment_text, size_t alignment, size_t size)
{
    void *memory = (aligned_alloc)(alignment, size);
    if (memory && task_ranges && g_str_has_suffix(alignment_text, "(struct task)")) {
        struct range range = {(uintptr_t)memory, size};
        g_mutex_lock(&mutex);
        g_array_append_val(task_ranges, range);
        g_mutex_unlock(&mutex);
    }
    return memory;
}

bool recorder_is_task(uintptr_t address)
{
    for (guint i = 0; task_ranges && i < task_ranges->len; i++) {
        struct range range = g_array_index(task_ranges, struct range, i);
        if (address - range.start < range.size) return true;
    }
    return false;
}

void recorder_forget_tasks(void)
{
    if (task_ranges) g_array_unref(task_ranges);
    task_ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
}

void recorder_wait_begin(void)
{
    self.is_waiting = true;
    if (is_on) counts.waits++;
}

void recorder_wait_end(void)
{
    self.is_waiting = false;
}

void recorder_start(void)
{
    if (!writes) writes = memset(g_new(struct write, MOST_WRITES), 1, TOUCHED_WRITES * sizeof *writes);
    counts = (struct counts){0};
    is_on = true;
}

void recorder_stop(void)
{
    is_on = false;
}

struct recording recorder_result(void)
{
    return (struct recording){.writes = writes,
                              .write_count = (size_t)counts.writes,
                              .membarriers = counts.membarriers,
                              .sleeps = counts.sleeps,
                              .wake_calls = counts.wake_calls,
                              .woken = counts.woken,
                              .most_woken = counts.most_woken,
                              .waits = counts.waits,
                              .wake_ups_in_waits = counts.wake_ups_in_waits};
}
