/* The halves of a job's note. Several threads may reach a job through its predecessors at once. */
#ifndef WEFT_QUEUES_NOTE_H
#define WEFT_QUEUES_NOTE_H

#include <weft/scheduler.h>

enum note_half { NOTE_SURVEY, NOTE_RANK };

typedef uint32_t __attribute__((may_alias)) note_word;

static inline uint32_t note_load(const weft_machine *machine, const weft_job *job, enum note_half half)
{
    return __atomic_load_n((note_word *)machine->note(job) + half, __ATOMIC_RELAXED);
}

static inline void note_store(const weft_machine *machine, const weft_job *job, enum note_half half,
                              uint32_t value)
{
    __atomic_store_n((note_word *)machine->note(job) + half, value, __ATOMIC_RELAXED);
}

#endif
