/* A deep, unbalanced tree that is made as it is visited. A node is a number, which fixes all below it. */
#ifndef BENCH_TREE_H
#define BENCH_TREE_H

#ifdef __cplusplus
extern "C" {
#endif

enum { TREE_MOST_CHILDREN = 4, TREE_MOST_NODES = 1000000 };

/* Returns the root of a tree with that many nodes. From now on, each visit has `steps` of delay. */
long tree_plant(long nodes, long steps);

/* Does a node's work, lists its children, and returns how many it has. */
int tree_visit(long node, long children[TREE_MOST_CHILDREN]);

#ifdef __cplusplus
}
#endif

#endif
