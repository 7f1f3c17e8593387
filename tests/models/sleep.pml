/* runtime/workers/parking.c, base/bell.c and dispatch/engine.c: two jobs are queued for two workers that are
 * going to sleep. Each job keeps its worker for good, so both must be woken. A push waits in the pusher's
 * store buffer, which empties at any time, or when a sleeper's heavy fence forces it to.
 *
 * BUG_NO_FENCE      arming the bell has no heavy fence
 * BUG_NO_LAST_LOOK  a worker sleeps without looking again
 * BUG_NO_RELAY      the last searcher to find work wakes nobody
 * BUG_UNCHECKED_SLEEP  a worker sleeps though it has been taken off the list */
#define WORKERS 2

byte queued, buffered, running;
byte searching = WORKERS, sleeping;
byte rings[WORKERS];
bool listed[WORKERS], locked;

inline lock() { atomic { !locked -> locked = true } }
inline flush() { d_step { queued = queued + buffered; buffered = 0 } }
inline unlist(w) { searching++; sleeping--; listed[w] = false }
inline look() { d_step { if :: queued > 0 -> queued--; found = true :: else fi } }

/* parking_announce. Taking the lock empties the caller's own store buffer, which only helps. */
inline announce() {
    if
    :: sleeping > 0 ->
        if
        :: searching == 0 ->
            lock();
            if :: listed[0] -> other = 0 :: listed[1] -> other = 1 :: else -> other = WORKERS fi;
            if :: other < WORKERS -> unlist(other) :: else fi;
            locked = false;
            d_step { if :: other < WORKERS && rings[other] % 2 -> rings[other]++ :: else fi; other = 0 }
        :: else
        fi
    :: else
    fi
}

proctype worker(byte self) {
    byte token, other;
    bool found;
    do
    :: found -> break
    :: !found -> look()
    :: !found ->
        lock(); listed[self] = true; sleeping++; searching--; locked = false;
        d_step { rings[self] = rings[self] | 1; token = rings[self] }
#ifndef BUG_NO_FENCE
        flush();
#endif
#ifndef BUG_NO_LAST_LOOK
        look();
#endif
        if
#ifdef BUG_UNCHECKED_SLEEP
        :: !found -> rings[self] != token
#else
        :: !found && listed[self] -> rings[self] != token
#endif
        :: else
        fi;
        lock();
        if :: listed[self] -> unlist(self) :: else fi;
        locked = false
    od;
    atomic { searching--; token = searching }
#ifndef BUG_NO_RELAY
    if :: token == 0 -> announce() :: else fi;
#endif
    running++
}

proctype pusher() {
    byte other;
    buffered++; announce();
    buffered++; announce()
}

proctype store_buffer() {
end:
    do :: d_step { buffered > 0 -> buffered--; queued++ } od
}

/* A lost wake-up leaves this blocked, which Spin reports as an invalid end state. */
init {
    atomic { run store_buffer(); run worker(0); run worker(1); run pusher() }
    running == WORKERS
}
