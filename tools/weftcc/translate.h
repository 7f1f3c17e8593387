/* From a preprocessed file with pragmas to one without. */
#ifndef WEFTCC_TRANSLATE_H
#define WEFTCC_TRANSLATE_H

#include "syntax/probe.h"

typedef struct translation {
    const char *text;     /* NULL after an error */
    const char *messages; /* errors and warnings */
    const list *files;    /* others that it depends on */
    bool
        may_be_invalid; /* Clang found fault with the user's C, so the real compiler may have better to say */
    bool from_gcc;
    bool has_kernels; /* generated ones */
} translation;

/* `preprocessed` is the output of -E -dD, and `flags` are the compiler's. */
translation translate(const char *preprocessed, const list *flags, preprocess_function *preprocess,
                      void *context);
/* Lines that stand for what a translation depends on and -E does not show: the values of the macros in
 * pragmas, and the OpenCL files. A compiler cache hashes them, and watches the files that their line markers
 * name. */
const char *translation_fingerprint(const char *preprocessed, preprocess_function *preprocess, void *context);
/* The text without system headers and line markers. */
const char *translation_show(const char *text);

#endif
