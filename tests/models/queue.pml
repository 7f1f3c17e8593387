/* scheduler/queues/deque.c: the owner pushes with no lock, grows the ring, and pops from either end, while two
 * thieves take halves, with or without a filter's swap. Each job is taken exactly once.
 *
 * BUG_TAIL_FIRST    the tail moves before the slot is filled
 * BUG_POP_UNLOCKED  the owner pops without the lock
 * BUG_HEAD_FIRST    a thief moves the head before it has read its loot */
#define JOBS 4
#define LARGEST 4

byte ring[LARGEST], capacity = 2, head, tail, taken[JOBS + 1];
bool locked;

#define slot(position) ring[(position) % capacity]

inline lock() { atomic { !locked -> locked = true } }

inline take(job) {
    d_step { assert(job != 0 && taken[job] == 0); taken[job] = 1 }
}

/* Nobody else reads the ring while it moves, and the owner does not push. */
inline grow() {
    lock();
    d_step {
        byte old[2];
        old[0] = ring[0]; old[1] = ring[1]; ring[0] = 0; ring[1] = 0;
        capacity = LARGEST;
        for (i : head .. tail - 1) { slot(i) = old[i % 2] }
        i = 0; old[0] = 0; old[1] = 0
    }
    locked = false
}

inline push(job) {
    if :: tail - head == capacity -> grow() :: else fi;
#ifdef BUG_TAIL_FIRST
    tail++; slot(tail - 1) = job
#else
    slot(tail) = job; tail++
#endif
}

inline pop() {
#ifndef BUG_POP_UNLOCKED
    lock();
#endif
    i = head;
    if
    :: tail > i -> take(slot(i)); head = i + 1
    :: tail > i + 1 -> take(slot(tail - 1)); tail--
    :: else
    fi;
    i = 0;
#ifndef BUG_POP_UNLOCKED
    locked = false
#endif
}

proctype owner() {
    byte next, i;
    for (next : 1 .. JOBS) {
        push(next);
        if :: pop() :: skip fi
    }
    do :: head != tail -> pop() :: else -> break od
}

proctype thief() {
    byte first, length, i;
    lock();
    first = head;
    length = tail - first;
    if
    :: length > 1 -> i = slot(first + 1); slot(first + 1) = slot(first); slot(first) = i
    :: skip
    fi;
    length = (length + 1) / 2;
#ifdef BUG_HEAD_FIRST
    head = first + length;
#endif
    for (i : first .. first + length - 1) { take(slot(i)) }
    head = first + length;
    locked = false
}

init {
    byte job;
    atomic { run owner(); run thief(); run thief() }
    _nr_pr == 1;
    for (job : 1 .. JOBS) { assert(taken[job] == 1) }
}
