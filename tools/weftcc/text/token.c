#include "text/token.h"

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c == '\\' || (c & 0x80);
}

static const char *number_end(const char *at)
{
    while (is_word_character(*at) || *at == '.' || ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return at;
}

static const char *quoted_end(const char *at)
{
    char mark = *at++;
    while (*at && *at != mark && *at != '\n') at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == mark);
}

static const char *punctuator_end(const char *at)
{
    if (at[0] == at[1] && strchr("<>", at[0])) return at + 2 + (at[2] == '=');
    if (at[0] == at[1] && strchr("+-&|", at[0])) return at + 2;
    if (at[1] == '=' && strchr("+-*/%&|^<>=!", at[0])) return at + 2;
    return at + 1 + (at[0] == '-' && at[1] == '>');
}

token token_read(const char *at)
{
    while (g_ascii_isspace(*at)) at = at[0] == '\n' && at[1] == '#' ? strchrnul(at + 1, '\n') : at + 1;
    if (!*at) return (token){TOKEN_END, at, at};
    if (g_ascii_isdigit(at[*at == '.'])) return (token){TOKEN_NUMBER, at, number_end(at)};
    if (*at == '"' || *at == '\'') return (token){TOKEN_QUOTED, at, quoted_end(at)};
    if (!is_word_character(*at)) return (token){TOKEN_PUNCTUATOR, at, punctuator_end(at)};
    const char *end = at;
    while (is_word_character(*end)) end++;
    return (token){TOKEN_WORD, at, end};
}

bool token_is(token t, const char *spelling)
{
    size_t length = (size_t)(t.end - t.begin);
    return *t.begin == *spelling && strncmp(t.begin, spelling, length) == 0 && !spelling[length];
}

const char *token_text(token t)
{
    return pool_keep(g_strndup(t.begin, (size_t)(t.end - t.begin)), g_free);
}

int token_nesting(token t)
{
    if (t.kind != TOKEN_PUNCTUATOR) return 0;
    return strchr("([{", *t.begin) ? 1 : strchr(")]}", *t.begin) ? -1 : 0;
}

token token_closing(token open)
{
    token t = open;
    for (int depth = 1; depth > 0 && t.kind != TOKEN_END; depth += token_nesting(t)) t = token_read(t.end);
    return t;
}

bool operator_assigns(const char *spelling)
{
    return among(spelling, "= += -= *= /= %= &= |= ^= <<= >>= ++ --");
}
