/* runtime/exec/wakeup.c and wait/help.c: application threads wait with one worker slot between them. Each may
 * run only its own job, which a device makes ready at any time. The last may see its wait end without one.
 *
 * BUG_NO_RELAY      a thread that gives up the slot wakes nobody
 * BUG_NO_RETRY      a thread that asks for the slot does not try it again before it sleeps
 * BUG_LOOK_FIRST    a thread takes its last look before it is listed
 * BUG_KEEPS_TURN    a thread whose wait is over when it is called does not call the next */
#define THREADS 3
#define LAST (THREADS - 1)

mtype = { OFF, LOOKED, WAITING };
mtype state[THREADS] = OFF;
bool ready[THREADS], over[THREADS], woken[THREADS], slot_is_taken;

#define any(wanted) (state[0] == wanted || state[1] == wanted || state[2] == wanted)

/* call_candidate, under its lock. Any order of the list is possible. */
inline call(work_is_new) {
    atomic {
        for (i : 0 .. LAST) { if :: work_is_new && state[i] == LOOKED -> state[i] = WAITING :: else fi }
        if
        :: state[0] == WAITING -> i = 0
        :: state[1] == WAITING -> i = 1
        :: state[2] == WAITING -> i = 2
        :: else
        fi;
        if :: i < THREADS -> state[i] = OFF; woken[i] = true :: else fi;
        i = 0
    }
}

inline relay() { if :: any(WAITING) -> call(false) :: else fi }
inline find_slot() { d_step { if :: !slot_is_taken -> slot_is_taken = true; has_slot = true :: else fi } }
inline look() { d_step { over[self] = over[self] || ready[self] } }

inline leave_slot() {
    if
    :: has_slot ->
        d_step { slot_is_taken = false; has_slot = false; has_turn = false }
#ifndef BUG_NO_RELAY
        relay()
#endif
    :: else
    fi
}

proctype thread(byte self) {
    bool has_slot, has_turn, sleeps;
    byte i;
    do
    :: over[self] -> break
    :: else ->
        find_slot();
#ifdef BUG_LOOK_FIRST
        if :: has_slot -> look() :: else fi;
#endif
        d_step { woken[self] = false; state[self] = (has_slot -> LOOKED : WAITING) }
        if
        :: has_slot ->
#ifndef BUG_LOOK_FIRST
            look();
#endif
            sleeps = !over[self]
        :: else ->
#ifndef BUG_NO_RETRY
            find_slot();
#endif
            sleeps = !has_slot
        fi;
        if :: sleeps -> leave_slot(); woken[self] || over[self] :: else fi;
        d_step { has_turn = state[self] == OFF; state[self] = OFF; sleeps = false }
    od;
    leave_slot();
#ifndef BUG_KEEPS_TURN
    if :: has_turn -> relay() :: else fi
#endif
}

proctype device() {
    byte job, i;
    for (job : 0 .. LAST - 1) {
        ready[job] = true;
        if :: any(LOOKED) -> call(true) :: else fi
    }
    over[LAST] = true
}

/* A thread that is never woken is an invalid end state. */
init {
    atomic { run thread(0); run thread(1); run thread(2); run device() }
}
