/* Bringing the team's threads to the work, and holding its barriers until that is done.
 *
 * A thread at any barrier of libgomp's runs libgomp's tasks, and the barrier waits for them. So a **summons**
 * is one such task, which runs this runtime's tasks until there are none. Between summonses a thread waits
 * by libgomp's own rules.
 *
 * Whoever queues a job sees to it that a thread is searching or summoned, and a thread leaves only while no
 * job is queued. So no barrier opens early. */
#ifndef WEFT_OPENMP_ATTENDANCE_H
#define WEFT_OPENMP_ATTENDANCE_H

#include "runtime/openmp/team.h"

/* After each start of the runtime. */
void attendance_setup(void);
/* After a served region. */
void attendance_end_region(void);

/* In all the policy's queues. It may count too many while jobs come and go. */
size_t attendance_count_queued(void);

/* guests.summon. It does nothing on a thread outside the team. */
void attendance_summon(void);

/* The member's implicit task queues a task. Idle threads then stay a little, until it comes to a barrier. */
void attendance_add_producer(struct member *member);
/* Whether this thread may have done so, in this region or an earlier one. */
extern INTERNAL THREAD_LOCAL bool has_produced;
/* For such a thread, at any barrier. It works there without a summons. */
void attendance_arrive(const struct libgomp *libgomp);

/* Barriers also wait from the first of these to the second, which any thread may call. */
void attendance_hold(void);
void attendance_release(void);
bool attendance_is_held(void);

#endif
