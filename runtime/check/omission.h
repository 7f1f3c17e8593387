/* Saying what WEFT_CHECK could not check. The program may well be right, so these are warnings. Any thread
 * may call them, and they leave weft_error() alone. */
#ifndef WEFT_CHECK_OMISSION_H
#define WEFT_CHECK_OMISSION_H

#include "runtime/check/watch.h"

void omissions_setup(void);

/* Once for each kernel, line and `reason`, which is a string constant. */
void omission_report(const struct watch *watch, const char *reason);
/* Each of these once in a run. */
void omission_report_no_sandbox(void);
void omission_report_no_memory(void);

#endif
