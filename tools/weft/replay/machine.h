/* A machine to simulate, as docs/replay.md describes its file. */
#ifndef WEFT_TOOL_MACHINE_H
#define WEFT_TOOL_MACHINE_H

#include "devices/simulated/simulated.h"
#include "tools/weft/trace/trace.h"

struct speed_rule {
    const char *pattern;
    double factor;
};

/* Relative to a core of the machine that made the trace. */
struct speeds {
    double usual;                   /* 0 if the description gives none */
    ARRAY(struct speed_rule) rules; /* the first that matches a kernel's name counts */
};

/* Some devices that are all alike. Until machine_complete, a link's figures that were not given are NAN. */
struct device_group {
    struct simulated_device model;
    int count;
    struct speeds speeds;
};

/* Each node is one such machine, and runs one rank. */
struct network {
    int nodes; /* 0 for as many as the job had */
    double latency_ns, bandwidth;
    double foreign_task_ns; /* for a rank to pass over a task of a node that was not traced */
};

enum { MAX_NODES = 1000000 };

struct machine {
    struct network network;
    int cores, numa_nodes, sockets;
    double remote_bandwidth; /* in bytes a ns; 0 if remote memory costs nothing more */
    double wake_ns;
    double submit_ns, access_ns; /* to queue a task, and for each dimension of each of its accesses */
    /* A policy's time for a job, for a job that it follows, and for a question. */
    double decision_ns, planning_ns, question_ns;
    struct speeds speeds;
    ARRAY(const char *) offloads; /* patterns of kernels that are given a device version */
    ARRAY(struct device_group) groups;
    GStringChunk *texts;
};

/* One core, and no device. */
struct machine *machine_create(void);
struct device_group *machine_add_group(struct machine *machine, const char *name);
void machine_free(struct machine *machine);

/* The machine that made the trace. */
struct machine *machine_of_trace(const struct trace *trace);
/* Fills in the links: from the trace's transfers to a device of the same name, or else with defaults.
 * The trace may be NULL. */
void machine_complete(struct machine *machine, const struct trace *trace);

int machine_device_count(const struct machine *machine);
bool machine_offloads(const struct machine *machine, const char *kernel);
/* 0 if none is given. */
double speeds_find(const struct speeds *speeds, const char *kernel);
bool trace_device_is(const struct trace *trace, uint32_t device, const char *name);
/* The first of the trace's devices with this name, or TRACE_NONE. */
uint32_t trace_find_device(const struct trace *trace, const char *name);

/* ---- machine_file.c ---- */

/* NULL, with `error` set to the line and what is wrong with it. */
struct machine *machine_parse(const char *text, size_t bytes, GError **error);
/* From a file, or else the shipped description of that name. */
struct machine *machine_load(const char *name, GError **error);

#endif
