#include "driver/command.h"

#include "text/warning.h"

enum { MOST_RESPONSE_FILES = 100 };

static const char takes_value[] =
    "-o -x -I -D -U -L -l -B -T -u -e -z -A -MF -MT -MQ -MJ -include -imacros -isystem -iquote -idirafter "
    "-iprefix "
    "-iwithprefix -iwithprefixbefore -isysroot -imultilib -Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm "
    "--param --sysroot -target -arch -aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper -specs -include-pch "
    "--serialize-diagnostics";

static const char other_sources[] = ".i .ii .cc .cp .cpp .cxx .c++ .C .m .mm .f .F .f90 .F90 .f95 .f03 .f08";

static char **words_split(const char *text, const char *origin, const char **error)
{
    static char *none[] = {NULL};
    char **words;
    GError *failure = NULL;
    if (!text[strspn(text, " \t\r\n")]) return none;
    if (g_shell_parse_argv(g_strdelimit(format("%s", text), "\r", ' '), NULL, &words, &failure))
        return pool_keep(words, (GDestroyNotify)g_strfreev);
    *error = format("%s: %s", origin, failure->message);
    g_error_free(failure);
    return none;
}

/* @FILE stands for the words in the file. */
static void words_expand(list *into, char **words, unsigned *files, const char **error)
{
    for (char *content; *words && !*error; words++) {
        if (**words != '@' || !g_file_get_contents(*words + 1, &content, NULL, NULL))
            list_add(into, *words);
        else if (pool_keep(content, g_free) && ++*files > MOST_RESPONSE_FILES)
            *error =
                format("more than %d response files; does %s name itself?", MOST_RESPONSE_FILES, *words + 1);
        else
            words_expand(into, words_split(content, *words, error), files, error);
    }
}

static enum role role_of(const char *word, const char *language)
{
    if (*word != '-' || !word[1])
        return (same(language, "none") ? g_str_has_suffix(word, ".c") : same(language, "c")) ? ROLE_SOURCE
                                                                                             : ROLE_INPUT;
    if (g_str_has_prefix(word, "-o") || among(word, "-c -S -fsyntax-only -P -C -CC -v -### -save-temps"))
        return ROLE_OUTPUT;
    if (g_str_has_prefix(word, "-M") || g_str_has_prefix(word, "-Wp,-M")) return ROLE_DEPENDENCY;
    if (g_str_has_prefix(word, "-l") || g_str_has_prefix(word, "-Wl,") || same(word, "-Xlinker"))
        return ROLE_LINK;
    return warning_named_by(word) ? ROLE_WARNING : ROLE_FLAG;
}

bool command_has(const command *c, const char *names)
{
    EACH (argument, a, c->arguments) {
        if (among(a->text, names)) return true;
    }
    return false;
}

bool command_only_links(const command *c)
{
    EACH (argument, a, c->arguments) {
        if (a->role == ROLE_SOURCE) return false;
        if (a->role != ROLE_INPUT) continue;
        const char *suffix = strrchr(a->text, '.');
        if (!same(a->language, "none") || (suffix && among(suffix, other_sources))) return false;
    }
    return c->links;
}

command *command_parse(char **words, const char **error)
{
    command *c = NEW((command){.compiler = list_new(), .arguments = list_new()});
    const char *compiler = g_getenv("WEFTCC_CC"), *language = "none";
    list *all = list_new();
    bool has_input = false;
    *error = NULL;
    words_expand(all, words, &(unsigned){0}, error);
    for (size_t i = 0; i < all->len; i++) {
        const char *word = list_at(all, i), *value = among(word, takes_value) ? list_at(all, ++i) : NULL;
        if (i == all->len) *error = format("%s needs a value", word);
        if (warning_named_by(word) && !warning_exists(warning_named_by(word)))
            *error = format("unknown option %s; see weftcc --help", word);
        if (g_str_has_prefix(word, "--weft-cc=")) {
            compiler = strchr(word, '=') + 1;
        } else if (g_str_has_prefix(word, "--weft") || same(word, "--help")) {
            c->shows |= same(word, "--weft-show");
            c->asks_for_help |= same(word, "--help");
            if (!c->shows && !c->asks_for_help) *error = format("unknown option %s; see weftcc --help", word);
        } else if (g_str_has_prefix(word, "-x")) {
            language = value ? value : word + strlen("-x");
        } else {
            argument *a = NEW((argument){word, value, role_of(word, language), language});
            has_input |= a->role == ROLE_INPUT || a->role == ROLE_SOURCE;
            list_add(c->arguments, a);
        }
    }
    for (char **word = words_split(compiler ? compiler : "", "the compiler's name", error); *word; word++)
        list_add(c->compiler, *word);
    if (!c->compiler->len) list_add(c->compiler, "cc");
    c->compiles = has_input && !command_has(c, "-E -M -MM -###");
    c->links = c->compiles && !command_has(c, "-c -S -fsyntax-only -r");
    return *error ? NULL : c;
}

const char *command_option(const command *c, const char *name, enum role role)
{
    const char *value = NULL;
    EACH (argument, a, c->arguments) {
        if (a->role == role && g_str_has_prefix(a->text, name))
            value = a->value ? a->value : a->text + strlen(name);
    }
    return value;
}

void command_select(const command *c, enum role role, list *words)
{
    EACH (argument, a, c->arguments) {
        if (a->role != role) continue;
        list_add(words, a->text);
        if (a->value) list_add(words, a->value);
    }
}
