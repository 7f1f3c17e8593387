/* A program that runs in a child process, as if it ran in this one. */
#ifndef WEFT_TOOL_CHILD_H
#define WEFT_TOOL_CHILD_H

/* Passes signals on until it ends. Returns its status from waitpid. */
int child_run(char **words);
/* Dies of the signal that it died of, or returns its exit status. */
int child_imitate(int status);

#endif
