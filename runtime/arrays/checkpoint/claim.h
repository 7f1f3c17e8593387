/* Keeping a second job from saving in a folder, by a lock that ends with the process at the latest. */
#ifndef WEFT_ARRAYS_CHECKPOINT_CLAIM_H
#define WEFT_ARRAYS_CHECKPOINT_CLAIM_H

#include <stdbool.h>

/* False if another process holds the folder. True also where it cannot be locked at all. */
bool folder_claim(const char *folder);

/* Each array and each save counts as a user. The last one to go gives up all claims. Any thread may call. */
void claims_add_user(void);
void claims_remove_user(void);

#endif
