/* Files that map a key to a value. Anything doubtful reads as a miss, and a failed write is ignored. */
#ifndef WEFT_OPENCL_CACHE_H
#define WEFT_OPENCL_CACHE_H

#include "../text.h"

bool ocl_cache_load(const char *folder, const ocl_text *key, ocl_text *value);
void ocl_cache_store(const char *folder, const ocl_text *key, const ocl_text *value);

#endif
