/* Sources that weftcc does not translate: C++, Objective-C, and text that is already preprocessed. */
#ifndef WEFTCC_FOREIGN_H
#define WEFTCC_FOREIGN_H

#include "driver/command.h"

/* Reports each pragma that the real compiler would ignore in that input, and returns an exit status.
 * `words` are the compiler and its flags. */
int foreign_check(const argument *input, list *words);

#endif
