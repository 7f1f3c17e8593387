/* Stands between the library and the system, by way of the linker's --wrap. */
#ifndef FAULTS_INJECT_H
#define FAULTS_INJECT_H

#include <stdbool.h>

/* The operation of this number, counted from now and from 0, fails. If `lasting`, so do all after it. */
void inject_arm(long number, bool lasting);
void inject_disarm(void);
/* The first function that has failed since inject_arm, or NULL. */
const char *inject_victim(void);
/* How many calls have. */
long inject_failures(void);

/* What the library has acquired and not given back. */
struct holdings {
    long blocks, files, threads;
};

struct holdings inject_holdings(void);

#endif
