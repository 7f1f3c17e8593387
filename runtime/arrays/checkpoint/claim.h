/* Keeping a second job from saving in a folder, by a lock that ends with the process. */
#ifndef WEFT_ARRAYS_CHECKPOINT_CLAIM_H
#define WEFT_ARRAYS_CHECKPOINT_CLAIM_H

#include <stdbool.h>

/* False if another process holds the folder. True also where it cannot be locked at all. */
bool folder_claim(const char *folder);

#endif
