/* What a simulation reads from its user and tells them. Nothing here has to do with tasks. */
#ifndef SIMULATION_CONSOLE_H
#define SIMULATION_CONSOLE_H

#include <argp.h>

/* These end the program with a message that names the option. */
long option_count(const struct argp_state *state, const char *name, const char *text, long least, long most);
double option_time(const struct argp_state *state, const char *text);
/* The place of `text` among `choices`, which end with NULL. */
int option_problem(const struct argp_state *state, const char *text, const char *const *choices);

/* Ends this rank without waiting for the others, and the launcher then ends those. */
_Noreturn void console_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Call it as often as you like. A terminal gets a line that counts up, and a file gets one for each tenth. */
void console_progress(long step, double time, double end);

void console_speed(long steps, double cells, double seconds);

#endif
