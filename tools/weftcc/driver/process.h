/* Runs the real compiler, and keeps the files that it is given. */
#ifndef WEFTCC_PROCESS_H
#define WEFTCC_PROCESS_H

#include "text/pool.h"

/* Returns the exit status. Output is captured where a pointer is given, and otherwise goes where ours does.
 */
int process_run(const list *words, const char **output, const char **errors);
/* A new file with that base name, which is removed with the pool. NULL, with a message, on failure. */
const char *temporary_write(const char *name, const char *content);

#endif
