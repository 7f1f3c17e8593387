/* runtime/graph/context.c and task.h: the holder adds edges from two tasks that are finishing meanwhile. Each
 * successor becomes ready exactly once, and only after both predecessors.
 *
 * BUG_PUBLISH_FIRST   the count of successors rises before the place is filled
 * BUG_DONE_BLINDLY    the done bit is set whether or not the count has changed
 * BUG_MISSED_FORGOTTEN  edges that were not made are never counted off */
#define TASKS 2
#define NONE 255

typedef task {
    byte count;
    bool done, has_run;
    byte successors[TASKS] = NONE
};

task predecessors[TASKS];
byte pending[TASKS], readied[TASKS];

inline make_ready(s) {
    assert(predecessors[0].has_run && predecessors[1].has_run);
    readied[s]++
}

inline count_down(s, by) {
    atomic { pending[s] = pending[s] - by; if :: pending[s] == 0 -> make_ready(s) :: else fi }
}

/* task_release */
proctype finisher(byte p) {
    byte seen, cursor, s;
    predecessors[p].has_run = true;
    seen = predecessors[p].count;
    do
    :: cursor < seen ->
        s = predecessors[p].successors[cursor];
        assert(s != NONE);
        count_down(s, 1);
        cursor++
    :: else ->
        atomic {
#ifdef BUG_DONE_BLINDLY
            seen = predecessors[p].count;
#endif
            if
            :: predecessors[p].count == seen -> predecessors[p].done = true; break
            :: else -> seen = predecessors[p].count
            fi
        }
    od
}

inline publish(p) {
    atomic { if :: predecessors[p].done -> missed++ :: else -> predecessors[p].count++ fi }
}

/* context_issue and add_edge */
proctype holder() {
    byte s, p, place, missed;
    for (s : 0 .. TASKS - 1) {
        pending[s] = TASKS;
        missed = 0;
        for (p : 0 .. TASKS - 1) {
            atomic { place = (predecessors[p].done -> NONE : predecessors[p].count) }
            if
            :: place == NONE -> missed++
#ifdef BUG_PUBLISH_FIRST
            :: else -> publish(p); predecessors[p].successors[place] = s
#else
            :: else -> predecessors[p].successors[place] = s; publish(p)
#endif
            fi
        }
        if
        :: missed == TASKS -> make_ready(s)
#ifndef BUG_MISSED_FORGOTTEN
        :: missed > 0 && missed < TASKS -> count_down(s, missed)
#endif
        :: else
        fi
    }
}

init {
    atomic { run holder(); run finisher(0); run finisher(1) }
    _nr_pr == 1;
    assert(readied[0] == 1 && readied[1] == 1)
}
