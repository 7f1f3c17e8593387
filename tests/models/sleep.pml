/* runtime/workers/parking.c and exec/pool.c: two jobs are queued for two workers that are going to sleep,
 * while another thread may borrow a sleeper's slot. Each job keeps its worker for good, so both must be woken.
 * A push waits in the pusher's store buffer, which empties at any time, or when a heavy fence forces it to.
 *
 * BUG_NO_FENCE         preparing to sleep has no heavy fence
 * BUG_NO_LAST_LOOK     a worker sleeps without looking again
 * BUG_NO_RELAY         the last searcher to find work wakes nobody
 * BUG_LENDS_LOOKER     a slot is borrowed while its worker takes the last look
 * BUG_FORGETS_WANTED   a worker that was wanted while its slot was lent sleeps on */
#define WORKERS 2

mtype = { AWAKE, LOOKING, ASLEEP, LENT, WANTED };
mtype state[WORKERS] = AWAKE;
byte queued, buffered, running, users[WORKERS];
byte searching = WORKERS, listed;
bool locked;

#define is_listed(w) (state[w] == LOOKING || state[w] == ASLEEP || state[w] == LENT)

inline lock() { atomic { !locked -> locked = true } }
inline flush() { d_step { queued = queued + buffered; buffered = 0 } }
inline use(w) { d_step { users[w]++; assert(users[w] == 1) } }
inline look() { use(self); d_step { if :: queued > 0 -> queued--; found = true :: else fi; users[self]-- } }

inline unlist(w) {
    if
    :: state[w] == LENT -> listed--; state[w] = WANTED
    :: else -> searching++; listed--; state[w] = AWAKE; woke = true
    fi
}

/* parking_recruit. Taking the lock empties the caller's own store buffer, which only helps. */
inline announce() {
    if
    :: listed > 0 ->
        if
        :: searching == 0 ->
            lock();
            do
            :: !woke && is_listed(0) -> unlist(0)
            :: !woke && is_listed(1) -> unlist(1)
            :: else -> break
            od;
            atomic { locked = false; woke = false }
        :: else
        fi
    :: else
    fi
}

proctype worker(byte self) {
    bool found, woke;
    do
    :: found -> break
    :: !found -> look()
    :: !found ->
        lock(); state[self] = LOOKING; listed++; searching--; locked = false;
#ifndef BUG_NO_FENCE
        flush();
#endif
#ifndef BUG_NO_LAST_LOOK
        look();
#endif
        if
        :: found -> lock(); if :: is_listed(self) -> unlist(self) :: else fi; locked = false
        :: else ->
            d_step { if :: state[self] == LOOKING -> state[self] = ASLEEP :: else fi }
            state[self] == AWAKE
        fi
    od;
    atomic { searching--; found = searching == 0; woke = false }
#ifndef BUG_NO_RELAY
    if :: found -> announce() :: else fi;
#endif
    running++
}

proctype borrower() {
    lock();
    if
#ifdef BUG_LENDS_LOOKER
    :: state[0] == LOOKING || state[0] == ASLEEP ->
#else
    :: state[0] == ASLEEP ->
#endif
        state[0] = LENT; locked = false;
        use(0); users[0]--;
        lock();
        if
#ifndef BUG_FORGETS_WANTED
        :: state[0] == WANTED -> searching++; state[0] = AWAKE
#endif
        :: else -> state[0] = ASLEEP
        fi
    :: else
    fi;
    locked = false
}

proctype pusher() {
    bool woke;
    buffered++; announce();
    buffered++; announce()
}

proctype store_buffer() {
end:
    do :: d_step { buffered > 0 -> buffered--; queued++ } od
}

/* A lost wake-up leaves this blocked, which Spin reports as an invalid end state. */
init {
    atomic { run store_buffer(); run worker(0); run worker(1); run borrower(); run pusher() }
    running == WORKERS
}
