#include "workloads/tree.h"

#include "support.h"
#include "workloads/cell.h"

/* A node's low bits count the nodes of its subtree, and the others are random. */
enum { SIZE_MASK = (1 << 24) - 1 };

static long delay_steps;

long tree_plant(long nodes, long steps)
{
    delay_steps = steps;
    return nodes;
}

static long node_make(uint64_t random, long size)
{
    return (long)(random >> 1 & ~(uint64_t)SIZE_MASK) | size;
}

/* Half are leaves, and each further halving of the chance makes a branch about three times as large. */
static long branch_size(uint64_t random)
{
    return 1L << 3 * __builtin_ctzll(random | 1 << 15) / 2;
}

/* One child, in a random place among the others, gets all the nodes that they leave. */
int tree_visit(long node, long children[TREE_MOST_CHILDREN])
{
    uint64_t random = word_scramble(value_delay((uint64_t)node, delay_steps));
    long left = (node & SIZE_MASK) - 1;
    if (left == 0) return 0;
    int count = 0;
    for (; count < TREE_MOST_CHILDREN - 1 && branch_size(random) < left; count++) {
        children[count] = node_make(random, branch_size(random));
        left -= branch_size(random);
        random = word_scramble(random);
    }
    int place = (int)(random % (uint64_t)(count + 1));
    if (place < count) children[count] = children[place];
    children[place] = node_make(random, left);
    return count + 1;
}
