/* runtime/exec/top.h and top.c: at most one thread is inside the top level's guard. A store to `inside`
 * waits in its thread's store buffer, which empties at any time, or when a heavy fence forces it to.
 *
 * BUG_NO_FENCE      the guard is taken from its owner with no heavy fence
 * BUG_LOOK_FIRST    a thread checks that it is the owner before it says that it is inside
 * BUG_STAYS_INSIDE  a thread that falls back on the mutex still says that it is inside */
#define THREADS 3
#define NOBODY THREADS

byte owner = NOBODY, holders;
bool inside[THREADS], buffered[THREADS], locked;

inline flush(t) { inside[t] = inside[t] || buffered[t]; buffered[t] = false }
inline say_outside() { d_step { buffered[self] = false; inside[self] = false } }

/* guard_lock and take_from_owner */
inline lock() {
#ifndef BUG_STAYS_INSIDE
    say_outside();
#endif
    atomic { !locked -> locked = true }
    former = owner;
    if
    :: former != NOBODY ->
        owner = NOBODY;
#ifndef BUG_NO_FENCE
        d_step { flush(former) }
#endif
        !inside[former]
    :: else
    fi;
    former = 0;
    if :: owner = self :: skip fi
}

active [THREADS] proctype caller() {
    byte self = _pid, former;
    bool owns;
    do
    :: break
    :: true ->
#ifdef BUG_LOOK_FIRST
        owns = owner == self; buffered[self] = true;
#else
        buffered[self] = true; owns = owner == self;
#endif
        if :: !owns -> lock() :: else fi;
        holders++;
        d_step { assert(holders == 1); holders-- }
        if :: owns -> say_outside() :: else -> locked = false fi
    od
}

active proctype store_buffers() {
end:
    do
    :: d_step { buffered[0] -> flush(0) }
    :: d_step { buffered[1] -> flush(1) }
    :: d_step { buffered[2] -> flush(2) }
    od
}
