#ifndef WEFT_API_MACHINE_H
#define WEFT_API_MACHINE_H

#include "runtime/trace/record.h"

/* Records the machine and the workers of the engine that has just started. */
void trace_engine(struct trace_stream *stream, uint64_t time);

#endif
