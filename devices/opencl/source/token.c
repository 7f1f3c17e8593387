#include "token.h"

#include <string.h>

enum { END_TOKENS = 4 };

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || (unsigned char)c >= 0x80;
}

static size_t continuation_size(const char *at)
{
    if (at[0] != '\\') return 0;
    return at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 0;
}

/* Stops at a newline, which ends a directive. */
static const char *blanks_skip(const char *at)
{
    for (;;) {
        if (*at && strchr(" \t\r\f\v", *at)) {
            at++;
        } else if (continuation_size(at)) {
            at += continuation_size(at);
        } else if (at[0] == '/' && at[1] == '*') {
            const char *close = strstr(at + 2, "*/");
            at = close ? close + 2 : at + strlen(at);
        } else if (at[0] == '/' && at[1] == '/') {
            while (*at && *at != '\n') at += continuation_size(at) ? continuation_size(at) : 1;
        } else {
            return at;
        }
    }
}

/* An unclosed quote, as in the text of an #error, ends with its line. */
static const char *quotation_skip(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += continuation_size(at) ? continuation_size(at) : at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static ocl_token token_read(const char *at, bool starts_line)
{
    const char *end = at + 1;
    enum ocl_token_kind kind = *at == '#' && starts_line ? OCL_TOKEN_DIRECTIVE : OCL_TOKEN_MARK;
    if (*at == '"' || *at == '\'') {
        kind = OCL_TOKEN_LITERAL;
        end = quotation_skip(at);
    } else if (is_word_character(*at)) {
        kind = *at >= '0' && *at <= '9' ? OCL_TOKEN_LITERAL : OCL_TOKEN_WORD;
        while (is_word_character(*end)) end++;
    }
    return (ocl_token){at, (size_t)(end - at), kind};
}

static void token_add(ocl_text *tokens, ocl_token token)
{
    ocl_text_add(tokens, &token, sizeof token);
}

const ocl_token *ocl_token_split(const char *source, ocl_text *tokens)
{
    bool starts_line = true, in_directive = false;
    const char *at = blanks_skip(source);
    for (;; at = blanks_skip(at)) {
        if (*at && *at != '\n') {
            ocl_token token = token_read(at, starts_line);
            token_add(tokens, token);
            in_directive |= token.kind == OCL_TOKEN_DIRECTIVE;
            starts_line = false;
            at += token.size;
            continue;
        }
        if (in_directive) token_add(tokens, (ocl_token){at, 0, OCL_TOKEN_LINE_END});
        if (!*at) break;
        in_directive = false;
        starts_line = true;
        at++;
    }
    for (int i = 0; i < END_TOKENS; i++) token_add(tokens, (ocl_token){at, 0, OCL_TOKEN_END});
    return tokens->failed ? NULL : OCL_ITEMS(tokens, ocl_token);
}

bool ocl_token_equal(const ocl_token *a, const ocl_token *b)
{
    return a->size == b->size && memcmp(a->at, b->at, a->size) == 0;
}

bool ocl_token_is(const ocl_token *token, const char *spelling)
{
    return ocl_token_equal(token, &(ocl_token){.at = spelling, .size = strlen(spelling)});
}

bool ocl_token_is_among(const ocl_token *token, const char *words)
{
    while (*words) {
        ocl_token word = {.at = words, .size = strcspn(words, " ")};
        if (ocl_token_equal(token, &word)) return true;
        words += word.size + (words[word.size] == ' ');
    }
    return false;
}

bool ocl_token_directs(const ocl_token *token, const char *names)
{
    return token->kind == OCL_TOKEN_DIRECTIVE && ocl_token_is_among(token + 1, names);
}

const ocl_token *ocl_token_line_end(const ocl_token *directive)
{
    while (directive->kind != OCL_TOKEN_LINE_END) directive++;
    return directive;
}

const ocl_token *ocl_token_skip(const ocl_token *token)
{
    for (int depth = 0; !ocl_token_ends(token);) {
        if (token->kind == OCL_TOKEN_DIRECTIVE) token = ocl_token_line_end(token);
        if (token->kind == OCL_TOKEN_MARK) depth += !!strchr("([{", *token->at) - !!strchr(")]}", *token->at);
        token++;
        if (depth <= 0) break;
    }
    return token;
}
