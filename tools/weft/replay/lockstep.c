#include "tools/weft/replay/lockstep.h"

#include "devices/simulated/timeline.h"
#include <err.h>
#include <glib.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Timers never stop while a message is awaited, so it takes this long with nothing else to call it a hang. */
#define STUCK_AFTER_NS INT64_C(5000000000)

struct rank_state {
    sem_t turn;
    int64_t clock; /* nothing happens on this rank before it */
    bool has_left;
};

static struct {
    struct rank_state *states;
    int64_t *active_until; /* shared */
    uint32_t ranks, rank;
    int64_t lookahead_ns;
    struct alarm gate;
    void (*resume)(void);
} lockstep;

void *shared_create(size_t count, size_t size)
{
    void *memory = mmap(NULL, count * size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) err(1, "cannot start a replay");
    return memory;
}

/* NULL if all others have left. */
static struct rank_state *earliest_other(void)
{
    struct rank_state *earliest = NULL;
    for (struct rank_state *state = lockstep.states; state != lockstep.states + lockstep.ranks; state++)
        if (state != &lockstep.states[lockstep.rank] && !state->has_left &&
            (!earliest || state->clock < earliest->clock))
            earliest = state;
    return earliest;
}

static void turn_await(void)
{
    while (sem_wait(&lockstep.states[lockstep.rank].turn) != 0) continue;
}

static void gate_set(void)
{
    const struct rank_state *other = earliest_other();
    alarm_set(&lockstep.gate, other ? other->clock + lockstep.lookahead_ns : timeline_now() + STUCK_AFTER_NS);
}

static void gate_ring(G_GNUC_UNUSED struct alarm *gate)
{
    struct outlook outlook = timeline_outlook();
    *lockstep.active_until = MAX(*lockstep.active_until, outlook.busy_until);
    if (timeline_now() - *lockstep.active_until > STUCK_AFTER_NS) {
        warnx("the replayed ranks wait for each other for ever; messages or collectives of different "
              "communicators, which a trace does not tell apart, may have been confused");
        _exit(1);
    }
    struct rank_state *self = &lockstep.states[lockstep.rank], *other = earliest_other();
    self->clock = MIN(outlook.next, timeline_now() + STUCK_AFTER_NS);
    if (other && other->clock < self->clock) {
        sem_post(&other->turn);
        turn_await();
        lockstep.resume();
    }
    gate_set();
}

void lockstep_join(void (*resume)(void))
{
    lockstep.resume = resume;
    lockstep.gate.ring = gate_ring;
    if (lockstep.rank) turn_await();
    gate_set();
}

void lockstep_announce(uint32_t rank, int64_t time)
{
    lockstep.states[rank].clock = MIN(lockstep.states[rank].clock, time);
    *lockstep.active_until = MAX(*lockstep.active_until, time);
    gate_set();
}

void lockstep_leave(void)
{
    alarm_cancel(&lockstep.gate);
    struct rank_state *other = earliest_other();
    lockstep.states[lockstep.rank].has_left = true;
    if (other) sem_post(&other->turn);
}

static bool processes_await(pid_t *processes, uint32_t count)
{
    bool ok = true;
    int status;
    for (pid_t ended; (ended = wait(&status)) > 0;) {
        if (ok && WIFSIGNALED(status)) warnx("a rank's replay ended with: %s", strsignal(WTERMSIG(status)));
        ok &= status == 0;
        for (uint32_t i = 0; i < count; i++) {
            if (processes[i] == ended) processes[i] = 0;
            if (!ok && processes[i]) kill(processes[i], SIGKILL);
        }
    }
    return ok;
}

bool lockstep_run(uint32_t ranks, int64_t lookahead_ns, bool (*main)(uint32_t rank, void *data), void *data)
{
    lockstep = (__typeof__(lockstep)){shared_create(ranks, sizeof(struct rank_state)),
                                      shared_create(1, sizeof(int64_t)), ranks, .lookahead_ns = lookahead_ns};
    for (uint32_t i = 0; i < ranks; i++) sem_init(&lockstep.states[i].turn, true, 0);
    timeline_keep_to_one_core();
    pid_t *processes = g_new0(pid_t, ranks);
    for (; lockstep.rank < ranks; lockstep.rank++) {
        if ((processes[lockstep.rank] = fork()) < 0) err(1, "cannot start a replay");
        if (processes[lockstep.rank]) continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(!main(lockstep.rank, data));
    }
    bool ok = processes_await(processes, ranks);
    g_free(processes);
    return ok;
}
