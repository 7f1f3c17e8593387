/* OpenCL C as tokens, before preprocessing. Comments and line continuations count as blanks. */
#ifndef WEFT_OPENCL_TOKEN_H
#define WEFT_OPENCL_TOKEN_H

#include "../text.h"

enum ocl_token_kind {
    OCL_TOKEN_WORD,
    OCL_TOKEN_LITERAL,
    OCL_TOKEN_MARK,      /* one character of punctuation */
    OCL_TOKEN_DIRECTIVE, /* the '#' that starts one; its tokens follow, and then an OCL_TOKEN_LINE_END */
    OCL_TOKEN_LINE_END,
    OCL_TOKEN_END,
};

typedef struct ocl_token {
    const char *at;
    size_t size;
    enum ocl_token_kind kind;
} ocl_token;

/* Fills `tokens` and returns the first, or NULL without memory. The last is followed by enough
 * OCL_TOKEN_ENDs that one may look three tokens ahead of any other. */
const ocl_token *ocl_token_split(const char *source, ocl_text *tokens);

bool ocl_token_is(const ocl_token *token, const char *spelling);
/* Whether it is one of the blank-separated words. */
bool ocl_token_is_among(const ocl_token *token, const char *words);
bool ocl_token_equal(const ocl_token *a, const ocl_token *b);
/* Whether it starts one of the blank-separated directives. */
bool ocl_token_directs(const ocl_token *token, const char *names);

static inline bool ocl_token_ends(const ocl_token *token)
{
    return token->kind == OCL_TOKEN_LINE_END || token->kind == OCL_TOKEN_END;
}

const ocl_token *ocl_token_line_end(const ocl_token *directive);
/* Steps over a token, a whole directive or a bracketed group, but never over an end. */
const ocl_token *ocl_token_skip(const ocl_token *token);

#endif
