#include "header.h"

typedef struct word {
    const ocl_token *token;
    unsigned traits;
} word;

static unsigned word_traits(const ocl_outline *outline, const ocl_token *token)
{
    if (token->kind != OCL_TOKEN_WORD) return 0;
    if (ocl_token_is_among(token, "kernel __kernel kernel_exec __kernel_exec")) return OCL_IS_KERNEL;
    if (ocl_token_is_among(token, "constant __constant")) return OCL_IS_CONSTANT;
    if (ocl_token_is_among(token, "local __local")) return OCL_IS_LOCAL;
    unsigned traits = 0;
    const word *words = OCL_ITEMS(&outline->words, word);
    for (size_t i = 0; i < OCL_COUNT(&outline->words, word); i++)
        if (ocl_token_equal(words[i].token, token)) traits |= words[i].traits;
    return traits;
}

static void word_learn(ocl_outline *outline, const ocl_token *token, unsigned traits)
{
    if (token && traits) ocl_text_add(&outline->words, &(word){token, traits}, sizeof(word));
}

static bool token_starts_attribute(const ocl_token *token)
{
    return ocl_token_is_among(token, "__attribute__ __attribute") && ocl_token_is(token + 1, "(");
}

ocl_declarator ocl_declarator_read(const ocl_outline *outline, const ocl_token *from, const ocl_token *to)
{
    ocl_declarator declarator = {0};
    for (const ocl_token *token = from; token < to && !ocl_token_ends(token);) {
        unsigned traits = word_traits(outline, token);
        if (ocl_token_is_among(token, "* [")) traits = OCL_IS_POINTER;
        declarator.traits |= traits;
        if (ocl_token_is(token, "*")) {
            declarator.last_star = token;
            declarator.name = NULL;
        } else if (token->kind == OCL_TOKEN_WORD && !token_starts_attribute(token)) {
            bool plain =
                !traits && token > from && !ocl_token_is(token + 1, "(") && !ocl_token_is(token - 1, "#");
            declarator.name = plain ? token : NULL;
        }
        /* The name is inside the brackets of `(*name)[4]`, and outside all others. */
        bool holds_name = ocl_token_is(token, "(") && ocl_token_is(token + 1, "*");
        token = holds_name ? token + 1 : ocl_token_skip(token);
    }
    return declarator;
}

static const ocl_token *statement_end(const ocl_token *token)
{
    while (!ocl_token_ends(token) && !ocl_token_is(token, ";")) token = ocl_token_skip(token);
    return token;
}

static void macro_learn(ocl_outline *outline, const ocl_token *name)
{
    const ocl_token *end = ocl_token_line_end(name);
    for (const ocl_token *token = name; token < end; token++)
        if (ocl_token_is_among(token, "{ ;")) return; /* more than a part of one declaration */
    word_learn(outline, name, ocl_declarator_read(outline, name + 1, end).traits);
}

/* From an #else or #elif to the token after its #endif. */
static const ocl_token *branches_skip(const ocl_token *token)
{
    for (int depth = 1; token->kind != OCL_TOKEN_END; token++) {
        depth += ocl_token_directs(token, "if ifdef ifndef") - ocl_token_directs(token, "endif");
        if (!depth) return ocl_token_skip(token);
    }
    return token;
}

/* The '{' or ';' that the compiler meets after a parameter list under every set of macros, if there is one.
 */
static const ocl_token *body_find(const ocl_token *token)
{
    for (;;) {
        if (token_starts_attribute(token))
            token = ocl_token_skip(token + 1);
        else if (ocl_token_directs(token, "else elif"))
            token = branches_skip(token);
        else if (ocl_token_directs(token, "endif"))
            token = ocl_token_skip(token);
        else
            return ocl_token_is_among(token, "{ ;") ? token : NULL;
    }
}

/* Whether the only directives in the list are conditionals that begin and end inside it. */
static bool list_is_self_contained(const ocl_header *header)
{
    int depth = 0;
    for (const ocl_token *token = header->open; token < header->close; token++) {
        if (ocl_token_directs(token, "if ifdef ifndef"))
            depth++;
        else if (token->kind == OCL_TOKEN_DIRECTIVE &&
                 (!depth || !ocl_token_directs(token, "elif else endif")))
            return false;
        else
            depth -= ocl_token_directs(token, "endif");
    }
    return depth == 0;
}

static void header_consider(ocl_outline *outline, const ocl_token *open)
{
    if (token_starts_attribute(open - 1)) return;
    const ocl_token *after = ocl_token_skip(open);
    ocl_header header = {open, after - 1, body_find(after)};
    if (header.body && ocl_token_is(header.close, ")") && list_is_self_contained(&header))
        ocl_text_add(&outline->headers, &header, sizeof header);
}

/* Reads to the end of the source, or of the macro that it starts in. Braces are not counted, since the
 * branches of an #if need not balance them. */
static void outline_scan(ocl_outline *outline, const ocl_token *token)
{
    for (bool in_kernel = false; !ocl_token_ends(token); token++) {
        if (ocl_token_directs(token, "define") && token[2].kind == OCL_TOKEN_WORD) {
            macro_learn(outline, token + 2);
            outline_scan(outline, token + 3);
        }
        if (token->kind == OCL_TOKEN_DIRECTIVE) {
            token = ocl_token_line_end(token);
        } else if (ocl_token_is(token, "typedef")) {
            ocl_declarator type = ocl_declarator_read(outline, token, statement_end(token));
            word_learn(outline, type.name, type.traits);
        } else if (ocl_token_is_among(token, "{ ;")) {
            in_kernel = false;
        } else if (in_kernel && ocl_token_is(token, "(")) {
            header_consider(outline, token);
        } else if (word_traits(outline, token) & OCL_IS_KERNEL) {
            in_kernel = true;
        }
    }
}

bool ocl_outline_read(ocl_outline *outline, const ocl_token *tokens)
{
    outline_scan(outline, tokens);
    return !outline->words.failed && !outline->headers.failed;
}

void ocl_outline_free(ocl_outline *outline)
{
    ocl_text_free(&outline->words);
    ocl_text_free(&outline->headers);
}
