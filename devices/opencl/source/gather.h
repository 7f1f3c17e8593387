/* A program's whole source as one text, with its included files in place.
 *
 * That text is what gets rewritten, compiled and used as the cache's key, so neither Weft's cache nor a
 * driver's can miss a change to an included file. #line directives keep names and numbers true. */
#ifndef WEFT_OPENCL_GATHER_H
#define WEFT_OPENCL_GATHER_H

#include "../text.h"

typedef struct ocl_source {
    ocl_text text, options;
    bool incomplete; /* the compiler may read files that are not in `text` */
} ocl_source;

/* Gathers `text`, or if that is NULL the file at `path`. On false, errno says why not. */
bool ocl_source_gather(ocl_source *source, const char *text, const char *path, const char *options);
void ocl_source_free(ocl_source *source);

#endif
