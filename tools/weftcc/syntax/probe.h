/* Finds the pragmas, and puts probes in their place: C that holds the clauses' expressions, so that Clang
 * resolves their names and types in the right scope.
 *
 *     before a statement    if (0) { (void)(x); (void)(n); } else
 *     before a function     void weft_probe_7(THE SAME PARAMETERS) { (void)(x); (void)(n); }
 */
#ifndef WEFTCC_PROBE_H
#define WEFTCC_PROBE_H

#include "syntax/clause.h"
#include "text/source.h"
#include "text/token.h"

/* Runs text through the real preprocessor. NULL if that fails. */
typedef const char *preprocess_function(const char *text, void *context);

/* Where the words after `#pragma weft` start, or NULL for another line. */
const char *pragma_words(const char *line);

/* Both take the output of -E -dD. */
bool probes_needed(const char *preprocessed);
/* Adds to `directives` in the order of the text. The result may hold errors. */
source *probes_insert(const char *preprocessed, preprocess_function *preprocess, void *context,
                      list *directives);

/* The text between the parentheses after a declared function's name; empty for (void). */
const char *declaration_parameters(const source *s, token name);

#endif
