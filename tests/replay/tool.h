/* Running the command `weft`, in a folder of the test's own. */
#ifndef TEST_REPLAY_TOOL_H
#define TEST_REPLAY_TOOL_H

#include "stage.h"

/* What the last run printed. */
extern char *out, *errors;

void folder_enter(void);
void folder_remove(void);

void tool_run(const char *arguments, int expected);
/* Replays the trace `t`, and leaves the description in the file `m`. */
void replay_on(const char *description);

enum column { MAKESPAN, OVER_BOUND, DEVICE_TASKS, MOVED, REMOTE };

/* From the line of the last output that starts with this. */
double figure(const char *label, enum column column);

#define assert_ms(label, expected) ck_assert_double_eq_tol(figure(label, MAKESPAN), expected, 0.01)

#endif
