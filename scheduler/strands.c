#include "strands.h"

#include <stdlib.h>
#include <string.h>

/* What the simulation charges. They err on the high side, so that a plan has slack. */
enum {
    STRAND_NS = 150,
    COMBINING_NS = 100,
    SIGNAL_NS = 500,   /* until another worker can start on what a strand has made ready */
    CROSSING_NS = 50,  /* for a task with an input from another worker */
    BYTES_PER_NS = 16, /* for one that runs away from its block, there and back */
};

/* A few times what a push to an idle worker costs. */
enum { LEAST_AWAIT_NS = 4000 };

#define NONE UINT32_MAX
#define NEVER INT64_MAX
enum { NO_WORKER = -1 };

struct node {
    struct cost cost;
    uint32_t first_successor;
    uint32_t first_writer; /* of its block; itself if it has none */
    int dealt_to;          /* by its place in its sweep, or NO_WORKER */

    /* The rest is for one simulation. */
    int owner; /* of the block, in its first writer */
    uint32_t waiting, strand;
    uint32_t below[2]; /* in a skew heap */
    int64_t key;
};

struct strand {
    int64_t end;
    int worker;
};

struct lane {
    uint32_t due, coming; /* heaps: by number, and by the time at which each can start here */
    int64_t free_at, due_ns, coming_ns;
};

struct settings {
    int workers;
    bool balances;       /* an idle worker takes over tasks, and their blocks */
    int64_t shortest_ns; /* a strand is not cut short of this for another worker's sake */
};

struct simulation {
    const weft_node *outline;
    uint32_t count;
    struct node *nodes; /* and one more, for the end of the successors */
    uint32_t *successors;
    struct strand *strands;
    struct lane *lanes;

    struct settings settings;
    weft_turn *turns;
    uint32_t turn_count, strand_count;
};

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* ---- Homes ---- */

struct ranked {
    uint64_t key;
    uint32_t node;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : (a->node > b->node) - (a->node < b->node);
}

/* In runs of equal time. A task goes by its middle. */
static void sweep_deal(struct node *nodes, const struct ranked *sweep, uint32_t count, int workers)
{
    double all = 0, before = 0;
    for (uint32_t i = 0; i < count; i++) all += (double)nodes[sweep[i].node].cost.ns + 1;
    for (uint32_t i = 0; i < count; i++) {
        struct node *node = &nodes[sweep[i].node];
        double ns = (double)node->cost.ns + 1;
        node->dealt_to = count == 1 ? NO_WORKER : (int)((before + ns / 2) / all * workers);
        before += ns;
    }
}

/* `ranked` has room for all nodes. */
static void homes_deal(struct simulation *self, struct ranked *ranked, int workers)
{
    struct node *nodes = self->nodes;
    for (uint32_t i = 0; i < self->count; i++) ranked[i] = (struct ranked){self->outline[i].output, i};
    qsort(ranked, self->count, sizeof *ranked, compare_ranked);
    for (uint32_t i = 0; i < self->count; i++) {
        bool is_first = i == 0 || !ranked[i].key || ranked[i].key != ranked[i - 1].key;
        nodes[ranked[i].node].first_writer =
            is_first ? ranked[i].node : nodes[ranked[i - 1].node].first_writer;
    }

    for (uint32_t i = 0; i < self->count; i++) {
        const weft_node *node = &self->outline[i];
        uint64_t level = 0;
        for (uint32_t j = 0; j < node->predecessor_count; j++)
            if (ranked[node->predecessors[j]].key >> 32 >= level)
                level = (ranked[node->predecessors[j]].key >> 32) + 1;
        ranked[i] = (struct ranked){level << 32 | node->kind, i};
    }
    qsort(ranked, self->count, sizeof *ranked, compare_ranked);
    for (uint32_t first = 0, end = 0; first < self->count; first = end) {
        while (end < self->count && ranked[end].key == ranked[first].key) end++;
        sweep_deal(nodes, ranked + first, end - first, workers);
    }
}

static int *owner_of(struct simulation *self, uint32_t node)
{
    return &self->nodes[self->nodes[node].first_writer].owner;
}

/* `worker` has made the node ready. */
static int home_of(struct simulation *self, uint32_t node, int worker)
{
    int owner = *owner_of(self, node);
    return owner == NO_WORKER || self->settings.workers == 1 ? worker : owner;
}

/* ---- Lanes ---- */

static uint32_t meld(struct node *nodes, uint32_t a, uint32_t b)
{
    uint32_t top, *link = &top;
    while (a != NONE && b != NONE) {
        uint32_t least = nodes[a].key <= nodes[b].key ? a : b;
        b = least == a ? b : a;
        *link = least;
        a = nodes[least].below[1];
        nodes[least].below[1] = nodes[least].below[0];
        link = &nodes[least].below[0];
    }
    *link = a != NONE ? a : b;
    return top;
}

static void heap_add(struct node *nodes, uint32_t *heap, uint32_t node, int64_t key)
{
    nodes[node].key = key;
    nodes[node].below[0] = nodes[node].below[1] = NONE;
    *heap = meld(nodes, *heap, node);
}

static uint32_t heap_take(struct node *nodes, uint32_t *heap)
{
    uint32_t top = *heap;
    *heap = meld(nodes, nodes[top].below[0], nodes[top].below[1]);
    return top;
}

static void due_add(struct simulation *self, struct lane *lane, uint32_t node)
{
    heap_add(self->nodes, &lane->due, node, node);
    lane->due_ns += self->nodes[node].cost.ns;
}

static uint32_t due_take(struct simulation *self, struct lane *lane)
{
    lane->due_ns -= self->nodes[lane->due].cost.ns;
    return heap_take(self->nodes, &lane->due);
}

/* When a node's inputs reach the worker. Those of a strand that is still open count as being there. */
static int64_t arrival(const struct simulation *self, uint32_t number, int worker)
{
    const weft_node *node = &self->outline[number];
    int64_t time = 0;
    for (uint32_t i = 0; i < node->predecessor_count; i++) {
        const struct strand *strand = &self->strands[self->nodes[node->predecessors[i]].strand];
        time = later(time, strand->end + (strand->worker == worker ? 0 : SIGNAL_NS));
    }
    return time;
}

static void coming_add(struct simulation *self, int worker, uint32_t node)
{
    heap_add(self->nodes, &self->lanes[worker].coming, node, arrival(self, node, worker));
    self->lanes[worker].coming_ns += self->nodes[node].cost.ns;
}

static int64_t next_start(const struct simulation *self, const struct lane *lane)
{
    if (lane->due != NONE) return lane->free_at;
    return lane->coming == NONE ? NEVER : later(lane->free_at, self->nodes[lane->coming].key);
}

static int64_t runs_dry_at(const struct lane *lane)
{
    return lane->free_at + lane->due_ns + lane->coming_ns;
}

/* The lane that is first to have nothing to do. */
static int idlest(const struct simulation *self)
{
    int best = 0;
    for (int i = 1; i < self->settings.workers; i++)
        if (runs_dry_at(&self->lanes[i]) < runs_dry_at(&self->lanes[best])) best = i;
    return best;
}

/* Gives the later of a lane's due tasks to one that would run dry first, until both would at the same time.
 * Returns whether it gave any. */
static bool share_out(struct simulation *self, struct lane *lane, int64_t now)
{
    int taker = idlest(self);
    int64_t lead = later(runs_dry_at(&self->lanes[taker]) - now, SIGNAL_NS);
    if (lead > LONGEST_STRAND_NS || lane->due_ns < 2 * lead || lane == &self->lanes[taker]) return false;
    int64_t kept_ns = (lane->due_ns + lead) / 2;
    struct lane kept = {.due = NONE};
    do {
        due_add(self, &kept, due_take(self, lane));
    } while (lane->due != NONE && kept.due_ns + self->nodes[lane->due].cost.ns / 2 < kept_ns);
    bool gives = lane->due != NONE;
    while (lane->due != NONE) coming_add(self, taker, due_take(self, lane));
    if (gives) self->lanes[taker].free_at = later(self->lanes[taker].free_at, now);
    lane->due = kept.due;
    lane->due_ns = kept.due_ns;
    return gives;
}

/* ---- Strands ---- */

static int64_t moving_ns(const struct node *node)
{
    return CROSSING_NS + (int64_t)(node->cost.bytes / BYTES_PER_NS);
}

/* What the node takes on that worker, which then owns its block. */
static int64_t node_run(struct simulation *self, uint32_t number, int worker)
{
    struct node *node = &self->nodes[number];
    const weft_node *outline = &self->outline[number];
    node->strand = self->strand_count;
    int64_t ns = node->cost.ns;
    for (uint32_t i = 0; i < outline->predecessor_count && ns == node->cost.ns; i++)
        if (self->strands[self->nodes[outline->predecessors[i]].strand].worker != worker) ns += CROSSING_NS;
    int *owner = owner_of(self, number);
    if (*owner != NO_WORKER && *owner != worker && self->settings.workers > 1) ns += moving_ns(node);
    *owner = worker;
    return ns;
}

static void strand_make(struct simulation *self, int worker, int64_t start)
{
    struct node *nodes = self->nodes;
    struct lane *lane = &self->lanes[worker];
    while (lane->coming != NONE && nodes[lane->coming].key <= start) {
        lane->coming_ns -= nodes[lane->coming].cost.ns;
        due_add(self, lane, heap_take(nodes, &lane->coming));
    }
    int64_t soonest = start + self->settings.shortest_ns, deadline = start + LONGEST_STRAND_NS, now = start;
    if (self->settings.balances) {
        while (share_out(self, lane, start)) continue;
        if (runs_dry_at(&self->lanes[idlest(self)]) < start) deadline = soonest;
    }

    struct strand *strand = &self->strands[self->strand_count];
    *strand = (struct strand){start, worker};
    uint32_t first_turn = self->turn_count, unlocked = NONE; /* a list of what must wait for its end */
    int64_t theft_ns = 0;
    do {
        uint32_t number = due_take(self, lane);
        self->turns[self->turn_count] = (weft_turn){.node = number, .home = (uint16_t)worker};
        self->turn_count++;
        now += node_run(self, number, worker);
        theft_ns += moving_ns(&nodes[number]);
        for (uint32_t i = nodes[number].first_successor; i < nodes[number + 1].first_successor; i++) {
            uint32_t next = self->successors[i];
            if (--nodes[next].waiting) continue;
            int home = home_of(self, next, worker);
            if (home == worker && arrival(self, next, worker) <= start) {
                due_add(self, lane, next);
                continue;
            }
            nodes[next].below[0] = unlocked;
            unlocked = next;
            int64_t needed_by = later(runs_dry_at(&self->lanes[home]) - SIGNAL_NS, soonest);
            if (home != worker && needed_by < deadline) deadline = needed_by;
        }
    } while (lane->due != NONE && now + nodes[lane->due].cost.ns <= deadline);

    weft_turn *first = &self->turns[first_turn];
    first->starts_strand = true;
    first->note = theft_ns < LONGEST_STRAND_NS ? (uint16_t)theft_ns : LONGEST_STRAND_NS;
    first->await_ns = (uint16_t)later(first->note, LEAST_AWAIT_NS);
    lane->free_at = strand->end = now + STRAND_NS;
    self->strand_count++;
    for (uint32_t next; (next = unlocked) != NONE; coming_add(self, home_of(self, next, worker), next))
        unlocked = nodes[next].below[0];
}

/* Returns how long a repetition takes. */
static int64_t simulate(struct simulation *self, struct settings settings, weft_turn *turns)
{
    self->settings = settings;
    self->turns = turns;
    self->turn_count = self->strand_count = 0;
    for (int i = 0; i < settings.workers; i++) self->lanes[i] = (struct lane){.due = NONE, .coming = NONE};
    for (uint32_t i = 0; i < self->count; i++) {
        self->nodes[i].owner = self->nodes[i].dealt_to;
        self->nodes[i].waiting = self->outline[i].predecessor_count;
        if (self->nodes[i].waiting == 0) coming_add(self, home_of(self, i, 0), i);
    }
    int64_t end = 0;
    while (self->turn_count < self->count) {
        int first = 0;
        for (int i = 1; i < settings.workers; i++)
            if (next_start(self, &self->lanes[i]) < next_start(self, &self->lanes[first])) first = i;
        strand_make(self, first, next_start(self, &self->lanes[first]));
        end = later(end, self->lanes[first].free_at);
    }
    return end;
}

/* ---- The search ---- */

struct search {
    struct simulation *simulation;
    weft_turn *best, *trial;
    struct settings settings; /* of the best */
    int64_t ns;
};

/* Returns whether it beats the best so far by that many hundredths. */
static bool search_try(struct search *search, struct settings settings, int margin)
{
    int64_t ns = simulate(search->simulation, settings, search->trial);
    if (ns + ns * margin / 100 >= search->ns) return false;
    memcpy(search->best, search->trial, search->simulation->count * sizeof *search->best);
    search->settings = settings;
    search->ns = ns;
    return true;
}

static void search_run(struct search *search, int workers)
{
    enum { FIRST_NS = 1000, STEP = 4, LEAST_NS = FIRST_NS / STEP, BALANCING_MARGIN = 3 };
    struct settings serial = {1, false, LONGEST_STRAND_NS};
    if (workers > 1) {
        search_try(search, (struct settings){workers, false, FIRST_NS}, 0);
        /* A block that has moved must come back for the next repetition. */
        search_try(search, (struct settings){workers, true, FIRST_NS}, BALANCING_MARGIN);
        struct settings next = search->settings;
        do {
            next.shortest_ns *= STEP;
        } while (next.shortest_ns <= LONGEST_STRAND_NS && search_try(search, next, 0));
        next.shortest_ns = LEAST_NS;
        if (search->settings.shortest_ns == FIRST_NS) search_try(search, next, 0);
    }
    int64_t work_ns = 0;
    for (uint32_t i = 0; i < search->simulation->count; i++) work_ns += search->simulation->nodes[i].cost.ns;
    if (work_ns < search->ns) search_try(search, serial, 0);
}

static void successors_list(struct simulation *self)
{
    struct node *nodes = self->nodes;
    for (uint32_t i = 0; i < self->count; i++)
        for (uint32_t j = 0; j < self->outline[i].predecessor_count; j++)
            nodes[self->outline[i].predecessors[j]].first_successor++;
    for (uint32_t i = 1; i <= self->count; i++) nodes[i].first_successor += nodes[i - 1].first_successor;
    for (uint32_t i = self->count; i-- > 0;)
        for (uint32_t j = 0; j < self->outline[i].predecessor_count; j++)
            self->successors[--nodes[self->outline[i].predecessors[j]].first_successor] = i;
}

bool strands_cut(const weft_outline *outline, const struct cost *costs, int workers, weft_turn *turns)
{
    size_t count = outline->node_count, edges = 1;
    for (size_t i = 0; i < count; i++) edges += outline->nodes[i].predecessor_count;
    struct simulation self = {.outline = outline->nodes,
                              .count = (uint32_t)count,
                              .nodes = calloc(count + 1, sizeof *self.nodes),
                              .successors = malloc(edges * sizeof *self.successors),
                              .strands = malloc((count + 1) * sizeof *self.strands),
                              .lanes = malloc((size_t)workers * sizeof *self.lanes)};
    struct ranked *ranked = malloc((count + 1) * sizeof *ranked);
    struct search search = {&self, turns, malloc((count + 1) * sizeof *turns), .ns = NEVER};
    bool has_memory = self.nodes && self.successors && self.strands && self.lanes && ranked && search.trial;
    if (has_memory) {
        for (size_t i = 0; i < count; i++) {
            self.nodes[i].cost = costs[i];
            if (outline->nodes[i].kind == WEFT_NODE_COMBINES) self.nodes[i].cost.ns = COMBINING_NS;
        }
        successors_list(&self);
        homes_deal(&self, ranked, workers);
        search_run(&search, workers);
    }
    free(self.nodes);
    free(self.successors);
    free(self.strands);
    free(self.lanes);
    free(ranked);
    free(search.trial);
    return has_memory;
}
