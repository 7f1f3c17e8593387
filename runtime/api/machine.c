#include "runtime/api/machine.h"

#include "runtime/exec/engine.h"
#include <errno.h>
#include <sys/utsname.h>

void trace_engine(struct trace_stream *stream, uint64_t time)
{
    const struct topology *topology = &engine.topology;
    struct utsname system = {0};
    uname(&system);
    trace_machine(stream, time,
                  &(struct trace_machine){engine.worker_count, topology->cores, topology->node_count,
                                          engine.window, engine.policy.name, topology->processor,
                                          system.nodename, program_invocation_short_name});
    for (int i = 0; i < engine.worker_count; i++)
        trace_worker(stream, time, i, topology->core_numbers[i], (unsigned)topology->nodes[i]);
}
