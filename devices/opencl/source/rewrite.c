#include "rewrite.h"

#include "header.h"

#include <stdlib.h>
#include <string.h>

enum edit_kind { EDIT_DROP, EDIT_PARAMETER, EDIT_SHIFT };

typedef struct edit {
    const char *at;
    enum edit_kind kind;
    size_t number;          /* of the offset */
    const ocl_token *token; /* the pointer's name, or what is dropped */
    bool constant;
    bool conditional; /* whether the pointer exists depends on an #if, which a macro passes on to the body */
    bool ends_line;   /* a directive follows */
} edit;

typedef struct rewriter {
    const ocl_token *tokens;
    ocl_outline outline;
    ocl_text edits;
    size_t offset_count;
} rewriter;

static void edit_add(rewriter *r, edit e)
{
    ocl_text_add(&r->edits, &e, sizeof e);
}

static bool token_opens_header(const rewriter *r, const ocl_token *token)
{
    const ocl_header *headers = OCL_ITEMS(&r->outline.headers, ocl_header);
    for (size_t i = 0; i < OCL_COUNT(&r->outline.headers, ocl_header); i++)
        if (headers[i].open == token) return true;
    return false;
}

static bool kernel_is_called(const rewriter *r, const ocl_token *name)
{
    if (name->kind != OCL_TOKEN_WORD) return false;
    for (const ocl_token *token = r->tokens; token->kind != OCL_TOKEN_END; token++)
        if (ocl_token_equal(token, name) && ocl_token_is(token + 1, "(") && !token_opens_header(r, token + 1))
            return true;
    return false;
}

static bool header_is_conditional(const ocl_header *header)
{
    for (const ocl_token *token = header->open; token < header->body; token++)
        if (token->kind == OCL_TOKEN_DIRECTIVE) return true;
    return false;
}

/* A floating-point pragma must come before the first statement of its block. */
static void shift_place(edit *shift, const ocl_token *brace)
{
    const ocl_token *token = brace + 1;
    while (ocl_token_directs(token, "pragma") && ocl_token_is_among(token + 3, "FP_CONTRACT fp"))
        token = ocl_token_skip(token);
    shift->at = token == brace + 1 ? brace->at + 1 : token->at;
    shift->ends_line = token != brace + 1 && token->kind == OCL_TOKEN_DIRECTIVE;
}

static void parameter_rewrite(rewriter *r, const ocl_header *header, const ocl_token *from,
                              const ocl_token *to)
{
    ocl_declarator declarator = ocl_declarator_read(&r->outline, from, to);
    bool defines = ocl_token_is(header->body, "{");
    if ((declarator.traits & (OCL_IS_POINTER | OCL_IS_LOCAL)) != OCL_IS_POINTER) return;
    if (defines && !declarator.name) return;

    edit e = {
        .at = to[-1].at + to[-1].size,
        .kind = EDIT_PARAMETER,
        .number = r->offset_count++,
        .token = declarator.name,
        .constant = (declarator.traits & OCL_IS_CONSTANT) != 0,
        .conditional = defines && header_is_conditional(header),
    };
    edit_add(r, e);
    if (!defines) return;
    e.kind = EDIT_SHIFT;
    shift_place(&e, header->body);
    edit_add(r, e);
    /* The pointer itself must not be const. */
    for (const ocl_token *token = declarator.last_star; token && token < declarator.name; token++)
        if (ocl_token_is_among(token, "const __const"))
            edit_add(r, (edit){.at = token->at, .kind = EDIT_DROP, .token = token});
}

static void header_rewrite(rewriter *r, const ocl_header *header)
{
    if (kernel_is_called(r, header->open - 1)) return;
    for (const ocl_token *from = header->open + 1; from < header->close;) {
        const ocl_token *to = from;
        while (to < header->close && to->kind != OCL_TOKEN_DIRECTIVE && !ocl_token_is(to, ","))
            to = ocl_token_skip(to);
        parameter_rewrite(r, header, from, to);
        from = ocl_token_skip(to);
    }
}

static int edit_compare(const void *left, const void *right)
{
    const edit *a = left, *b = right;
    if (a->at != b->at) return a->at < b->at ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void edit_print(const edit *e, ocl_text *out)
{
    if (e->kind == EDIT_PARAMETER) {
        ocl_text_print(out, ", ulong " OCL_OFFSET_PREFIX "%zu", e->number);
        if (e->conditional) ocl_text_print(out, "\n#define weft_shift_%zu\n", e->number);
    } else if (e->kind == EDIT_SHIFT) {
        const char *space = e->constant ? "__constant" : "__global";
        int size = (int)e->token->size;
        if (e->conditional) ocl_text_print(out, "\n#ifdef weft_shift_%zu\n", e->number);
        ocl_text_print(out, " %.*s = (%s void *)((%s char *)%.*s + " OCL_OFFSET_PREFIX "%zu);%s", size,
                       e->token->at, space, space, size, e->token->at, e->number, e->ends_line ? "\n" : "");
        if (e->conditional) ocl_text_print(out, "\n#endif\n");
    }
}

static void edits_apply(rewriter *r, const char *source, ocl_text *out)
{
    edit *edits = OCL_ITEMS(&r->edits, edit);
    size_t count = OCL_COUNT(&r->edits, edit);
    if (count) qsort(edits, count, sizeof *edits, edit_compare);
    for (size_t i = 0; i < count; i++) {
        if (edits[i].at < source) continue; /* nested headers can drop one token twice */
        ocl_text_add(out, source, (size_t)(edits[i].at - source));
        edit_print(&edits[i], out);
        source = edits[i].at + (edits[i].kind == EDIT_DROP ? edits[i].token->size : 0);
    }
    ocl_text_add(out, source, strlen(source));
}

bool ocl_source_rewrite(const char *source, ocl_text *rewritten)
{
    ocl_text tokens = {0};
    rewriter r = {.tokens = ocl_token_split(source, &tokens)};
    bool read = r.tokens && ocl_outline_read(&r.outline, r.tokens);
    for (size_t i = 0; read && i < OCL_COUNT(&r.outline.headers, ocl_header); i++)
        header_rewrite(&r, &OCL_ITEMS(&r.outline.headers, ocl_header)[i]);
    edits_apply(&r, source, rewritten);
    bool done = read && !r.edits.failed && !rewritten->failed;
    ocl_text_free(&r.edits);
    ocl_outline_free(&r.outline);
    ocl_text_free(&tokens);
    return done;
}
