/* The tokens of preprocessed C. */
#ifndef WEFTCC_TOKEN_H
#define WEFTCC_TOKEN_H

#include "text/pool.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_QUOTED, TOKEN_PUNCTUATOR };

typedef struct token {
    enum token_kind kind;
    const char *begin, *end;
} token;

/* The first token from `at` on. Skips lines that start with #. */
token token_read(const char *at);
bool token_is(token t, const char *spelling);
const char *token_text(token t);
/* 1 for an opening bracket of any kind, -1 for a closing one, else 0. */
int token_nesting(token t);
/* The bracket that closes `open`, or the end. */
token token_closing(token open);
bool operator_assigns(const char *spelling);

#endif
