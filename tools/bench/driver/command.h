/* One run of a measuring program, which prints a line that starts with a number. */
#ifndef BENCH_COMMAND_H
#define BENCH_COMMAND_H

#include <stdbool.h>

/* The lists end in NULL, and the command owns their strings. */
struct command {
    char *arguments[16];
    char *variables[24]; /* NAME=VALUE, for this run alone */
    char output[256];
    double seconds; /* that the whole process took */
    bool is_peer;   /* then it may crash or hang, and is run again */
};

/* The path of a file beside the driver. The caller frees it. */
char *sibling_path(const char *name);

/* PROGRAM THREADS SECONDS WORDS..., where blanks part the words. */
struct command command_new(const char *program, double seconds, const char *words);

/* command_set adds one variable, and command_set_all a list that blanks part. */
void command_set(struct command *command, const char *variable);
void command_set_all(struct command *command, const char *variables);

/* Returns the number. If the program fails, this prints the command and exits, or for a peer returns NAN.
 * It runs in the driver's folder. */
double command_run(struct command *command);

/* As a shell would take it, on stderr. */
void command_print(const struct command *command);
void command_free(struct command *command);

#endif
