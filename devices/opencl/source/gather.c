#include "gather.h"

#include "token.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Headers that include each other many times over could otherwise grow without bound. */
enum { MOST_GATHERED_BYTES = 16 << 20 };

typedef struct file {
    const struct file *includer;
    const char *path;
    char *real_path; /* NULL for a source given as text */
    ocl_text content;
    bool once;

    const char *copied; /* how far the output has got */
    unsigned line;      /* of `copied` */
} file;

static void file_gather(ocl_source *source, file *f);

static void file_close(file *f)
{
    free(f->real_path);
    ocl_text_free(&f->content);
}

static bool file_open(file *f, const char *path)
{
    f->path = path;
    f->real_path = realpath(path, NULL);
    if (f->real_path && ocl_text_read(&f->content, path)) return true;
    int error = errno;
    file_close(f);
    *f = (file){.includer = f->includer};
    errno = error;
    return false;
}

static void file_pass(file *f, const char *to)
{
    for (; f->copied < to; f->copied++) f->line += *f->copied == '\n';
}

static void file_copy(ocl_source *source, file *f, const char *to)
{
    ocl_text_add(&source->text, f->copied, (size_t)(to - f->copied));
    file_pass(f, to);
}

/* Names the line that follows. The caller ends the directive's own line. */
static void line_declare(ocl_source *source, const file *f, unsigned line)
{
    ocl_text_print(&source->text, "\n#line %u \"", line);
    for (const char *c = f->path; *c; c++) {
        bool plain = (unsigned char)*c >= ' ' && !strchr("\"\\?", *c);
        ocl_text_print(&source->text, plain ? "%c" : "\\%03o", (unsigned char)*c);
    }
    ocl_text_print(&source->text, "\"");
}

static size_t folder_size(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Reads the next blank-separated option, without its quotes. */
static bool option_next(const char **options, ocl_text *option)
{
    const char *at = *options + strspn(*options, " \t\n");
    if (!*at) return false;
    ocl_text_clear(option);
    for (bool quoted = false; *at && (quoted || !strchr(" \t\n", *at)); at++) {
        if (*at == '"')
            quoted = !quoted;
        else
            ocl_text_add(option, at, 1);
    }
    *options = at;
    return true;
}

static bool include_try(file *f, ocl_text *path, const char *folder, size_t size, const ocl_token *name)
{
    ocl_text_clear(path);
    ocl_text_add(path, folder, size);
    if (size && folder[size - 1] != '/') ocl_text_add(path, "/", 1);
    ocl_text_add(path, name->at, name->size);
    return !path->failed && file_open(f, path->bytes);
}

/* Looks beside the including file, then in the -I folders, then in the current folder. */
static bool include_find(const ocl_source *source, file *f, ocl_text *path, const ocl_token *spelling)
{
    bool quoted = *spelling->at == '"';
    if (!quoted && *spelling->at != '<') return false;
    ocl_token name = {.at = spelling->at + 1, .size = strcspn(spelling->at + 1, quoted ? "\"\n" : ">\n")};
    if (*name.at == '/') return include_try(f, path, "", 0, &name);
    const char *beside = f->includer->path;
    if (quoted && f->includer->real_path && include_try(f, path, beside, folder_size(beside), &name))
        return true;

    bool found = false;
    ocl_text option = {0};
    for (const char *options = ocl_text_string(&source->options); !found && option_next(&options, &option);) {
        if (strncmp(ocl_text_string(&option), "-I", 2) != 0) continue;
        size_t skipped = option.size == 2 && option_next(&options, &option) ? 0 : 2;
        found = include_try(f, path, ocl_text_string(&option) + skipped, option.size - skipped, &name);
    }
    ocl_text_free(&option);
    return found || (quoted && include_try(f, path, "", 0, &name));
}

static const file *file_among_includers(const file *f)
{
    for (const file *outer = f->includer; outer; outer = outer->includer)
        if (outer->real_path && strcmp(outer->real_path, f->real_path) == 0) return outer;
    return NULL;
}

/* Returns whether it replaced the directive. */
static bool include_gather(ocl_source *source, file *includer, const ocl_token *directive)
{
    file f = {.includer = includer};
    ocl_text path = {0};
    bool found = include_find(source, &f, &path, directive + 2);
    bool fits = source->text.size < MOST_GATHERED_BYTES;
    source->incomplete |= !found || !fits;
    if (found) {
        file_copy(source, includer, directive->at);
        file_pass(includer, ocl_token_line_end(directive)->at);
        const file *outer = file_among_includers(&f);
        /* A file that includes itself is left to the compiler, which sees its guard. */
        if (fits && !outer)
            file_gather(source, &f);
        else if (!outer || !outer->once)
            ocl_text_print(&source->text, "#include \"%s\"", f.real_path);
        line_declare(source, includer, includer->line + 1);
    }
    file_close(&f);
    ocl_text_free(&path);
    return found;
}

/* The pragma would mean nothing in the gathered text, so it becomes a guard around the rest of the file. */
static void once_begin(ocl_source *source, file *f, const ocl_token *directive)
{
    uint64_t hash = ocl_hash(f->real_path, strlen(f->real_path));
    file_copy(source, f, directive->at);
    file_pass(f, ocl_token_line_end(directive)->at);
    ocl_text_print(&source->text, "#ifndef weft_once_%" PRIx64 "\n#define weft_once_%" PRIx64, hash, hash);
    line_declare(source, f, f->line + 1);
    f->once = true;
}

static void file_gather(ocl_source *source, file *f)
{
    f->copied = ocl_text_string(&f->content);
    if (strncmp(f->copied, "\xEF\xBB\xBF", 3) == 0) f->copied += 3;
    f->line = 1;
    line_declare(source, f, 1);
    ocl_text_print(&source->text, "\n");

    ocl_text tokens = {0};
    const ocl_token *token = ocl_token_split(f->copied, &tokens);
    source->text.failed |= !token;
    bool included = false;
    for (int depth = 0; token && token->kind != OCL_TOKEN_END; token++) {
        if (token->kind != OCL_TOKEN_DIRECTIVE) continue;
        depth += ocl_token_directs(token, "if ifdef ifndef") - ocl_token_directs(token, "endif");
        if (ocl_token_directs(token, "include")) {
            included |= include_gather(source, f, token);
        } else if (ocl_token_directs(token, "pragma") && ocl_token_is(token + 2, "once")) {
            if (f->real_path && !f->once && !depth) once_begin(source, f, token);
        } else if (included && ocl_token_directs(token, "elif else endif")) {
            /* The #line after an included file may have been in a skipped branch. */
            file_copy(source, f, ocl_token_line_end(token)->at);
            line_declare(source, f, f->line + 1);
        }
    }
    file_copy(source, f, f->copied + strlen(f->copied));
    ocl_text_print(&source->text, "\n%s", f->once ? "\n#endif" : "");
    ocl_text_free(&tokens);
}

/* A fused multiply-add rounds once where the CPU version rounds twice. A pragma in the source comes later,
 * and so overrides this one. */
static void contraction_disable(ocl_source *source, const char *options)
{
    static const char *const requests[] = {"-cl-mad-enable", "-cl-unsafe-math-optimizations",
                                           "-cl-fast-relaxed-math", "-ffp-contract"};
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        if (strstr(options, requests[i])) return;
    ocl_text_print(&source->text, "#pragma OPENCL FP_CONTRACT OFF");
}

bool ocl_source_gather(ocl_source *source, const char *text, const char *path, const char *options)
{
    *source = (ocl_source){0};
    file f = {.path = "<source>"};
    if (text)
        ocl_text_add(&f.content, text, strlen(text));
    else if (!file_open(&f, path))
        return false;

    if (!options) options = "";
    ocl_text_print(&source->options, "%s", options);
    source->incomplete = strstr(options, "-include") || strstr(options, "-imacros");
    contraction_disable(source, options);
    file_gather(source, &f);
    /* An #include of a macro should still find the files beside this one. Drivers disagree on quoting. */
    if (source->incomplete && f.real_path && !strpbrk(f.real_path, " \t\n\"'\\"))
        ocl_text_print(&source->options, " -I %.*s", (int)folder_size(f.real_path), f.real_path);

    bool failed = f.content.failed || source->text.failed || source->options.failed;
    file_close(&f);
    if (failed) errno = ENOMEM;
    return !failed;
}

void ocl_source_free(ocl_source *source)
{
    ocl_text_free(&source->text);
    ocl_text_free(&source->options);
}
