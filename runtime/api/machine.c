#include "runtime/api/machine.h"

#include "runtime/dispatch/engine.h"
#include <errno.h>
#include <sys/utsname.h>

void trace_engine(struct trace_stream *stream, uint64_t time)
{
    const struct topology *topology = &engine.topology;
    struct utsname system = {0};
    uname(&system);
    trace_machine(stream, time,
                  &(struct trace_machine){engine.worker_count, topology->cores,
                                          hwloc_get_nbobjs_by_type(topology->machine, HWLOC_OBJ_NUMANODE),
                                          engine.window, engine.policy.name, topology_processor(topology),
                                          system.nodename, program_invocation_short_name});
    for (int i = 0; i < engine.worker_count; i++) {
        hwloc_obj_t home = topology->homes[i];
        trace_worker(stream, time, i, home->logical_index, (unsigned)topology->nodes[i]);
    }
}
