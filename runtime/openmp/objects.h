/* The program and its libraries, as the loader lists them. dladdr would wait for a library whose constructor
 * is running a region, and these calls do not. */
#ifndef WEFT_OPENMP_OBJECTS_H
#define WEFT_OPENMP_OBJECTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct object {
    const char *path;     /* empty for the program, and NULL for code that is in no object */
    uintptr_t shift;      /* of its addresses from those in its file */
    uintptr_t start, end; /* of the segment */
};

struct object object_holding(const void *code);

/* Finds the code of an object that calls this library, among those that are wanted. */
bool objects_find_client(bool (*is_wanted)(const struct object *code), struct object *code);

/* True if some object could reach libgomp's own tasks or teams behind this library's back: by an old call, or
 * one that is too new to be known. It then says which. Only one thread at a time may call it, and it is quick
 * unless an object has been loaded since. */
bool objects_import_unknown(char *text, size_t size);

#endif
