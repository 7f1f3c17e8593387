/* weftcc: preprocesses each C file with the real compiler, translates those that have pragmas, and then runs
 * the user's command with the translations in their place. */
#include "driver/command.h"
#include "driver/foreign.h"
#include "driver/process.h"
#include "translate.h"

#include <stdio.h>

/* One weftcc may run another, as when CC=weftcc builds Weft. Each adds a character to this variable. */
#define DEPTH_MARK "WEFTCC_DEPTH"
enum { DEEPEST_RUN = 3 };

static const char usage[] =
    "Usage: weftcc [OPTION...] FILE...\n"
    "\n"
    "A C compiler that turns '#pragma weft' into tasks and OpenCL kernels. It takes the options of the\n"
    "real compiler, and links Weft where a program needs it.\n"
    "\n"
    "Options:\n"
    "  --weft-cc=COMMAND   The real compiler, GCC or Clang; by default $WEFTCC_CC, or else cc\n"
    "  --weft-show         Print the generated C and OpenCL C, and compile nothing\n"
    "  -Wno-weft-NAME      Turn off a warning: uncovered, global, thread-local, input, copy, wait, scope,\n"
    "                      unreadable, taskwait or skeleton. -w, -Werror and -Werror=weft-NAME apply too.\n"
    "  --help              Print this help\n"
    "\n"
    "Examples:\n"
    "  weftcc -O2 heat.c -lm -o heat\n"
    "  make CC=weftcc\n";

/* A compiler spares code that comes from macros or has a comment, and preprocessed text shows neither. */
static const char *const quiet_gcc[] = {"-Wno-implicit-fallthrough", "-Wno-tautological-compare", NULL};
static const char *const quiet_clang[] = {"-Wno-parentheses-equality",
                                          "-Wno-tautological-compare",
                                          "-Wno-self-assign",
                                          "-Wno-unused-value",
                                          "-Wno-constant-logical-operand",
                                          "-Wno-extra-semi-stmt",
                                          "-Wno-unknown-warning-option",
                                          "-Wno-gnu-line-marker",
                                          "-Qunused-arguments",
                                          NULL};

typedef struct driver {
    command *command;
    const char *include_folder, *library_folder;
    const char *const *quiet;
    bool has_kernels;
} driver;

static void words_add(list *words, const char *const *more)
{
    for (; more && *more; more++) list_add(words, *more);
}
#define WORDS_ADD(words, ...) words_add(words, (const char *const[]){__VA_ARGS__, NULL})

/* Relative to the program, so that an installed tree can be moved. */
static void folders_find(driver *d)
{
    char *self = pool_keep(g_file_read_link("/proc/self/exe", NULL), g_free);
    const char *own = pool_keep(g_path_get_dirname(self ? self : "."), g_free);
    d->include_folder = pool_keep(g_canonicalize_filename(WEFTCC_TO_INCLUDE, own), g_free);
    d->library_folder = pool_keep(g_canonicalize_filename(WEFTCC_TO_LIBRARY, own), g_free);
}

static list *flags_of(const driver *d)
{
    list *words = list_copy(d->command->compiler);
    command_select(d->command, ROLE_FLAG, words);
    /* Clang would complain of the options for linking. */
    WORDS_ADD(words, "-I", d->include_folder, "-Wno-unused-command-line-argument");
    return words;
}

static const char *path_with_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');
    return format("%.*s%s", (int)(dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path)), path,
                  suffix);
}

static const char *stem_with_suffix(const char *path, const char *suffix)
{
    return path_with_suffix(pool_keep(g_path_get_basename(path), g_free), suffix);
}

/* The compiler would name the file and the target after the output, which preprocessing does not have. */
static const char *dependency_options_add(const command *c, const argument *source, list *words)
{
    command_select(c, ROLE_DEPENDENCY, words);
    if (!command_has(c, "-MD -MMD")) return NULL;
    const char *output = command_option(c, "-o", ROLE_OUTPUT),
               *file = command_option(c, "-MF", ROLE_DEPENDENCY);
    if (!output) output = stem_with_suffix(source->text, ".o");
    if (!file) WORDS_ADD(words, "-MF", file = path_with_suffix(output, ".d"));
    if (!command_option(c, "-MT", ROLE_DEPENDENCY) && !command_option(c, "-MQ", ROLE_DEPENDENCY))
        WORDS_ADD(words, "-MQ", output);
    return file;
}

/* Adds files to the first rule. */
static void dependencies_add(const char *path, const list *files, bool with_empty_rules)
{
    char *content;
    if (!path || !files->len || !g_file_get_contents(path, &content, NULL, NULL)) return;
    GString *rules = g_string_append(text_new(), pool_keep(content, g_free));
    const char *end = strchrnul(content, '\n');
    while (*end && end > content && end[-1] == '\\') end = strchrnul(end + 1, '\n');
    EACH (char, file, files) {
        GString *escaped = g_string_append(text_new(), file);
        g_string_replace(escaped, " ", "\\ ", 0);
        g_string_replace(escaped, "#", "\\#", 0);
        g_string_replace(escaped, "$", "$$", 0);
        g_string_insert(rules, end - content, format(" %s", escaped->str));
        if (with_empty_rules) text_add(rules, "%s:\n", escaped->str);
    }
    g_file_set_contents_full(path, rules->str, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

static const char *macros_expand(const char *text, void *context)
{
    const char *path = temporary_write("pragmas.c", text), *output;
    list *words = list_copy(((driver *)context)->command->compiler);
    WORDS_ADD(words, "-E", "-P", "-undef", "-w", path);
    return path && process_run(words, &output, NULL) == 0 ? output : NULL;
}

static const char *input_save(void)
{
    GString *text = text_new();
    for (int c; (c = getchar()) != EOF;) g_string_append_c(text, (char)c);
    return temporary_write("-.c", format("#line 1 \"<stdin>\"\n%s", text->str));
}

/* Replaces the argument if the file has pragmas. Returns an exit status. */
static int source_translate(driver *d, argument *source)
{
    if (same(source->text, "-") && !(source->text = input_save())) return 1;
    list *words = flags_of(d);
    const char *dependencies = d->command->shows ? NULL : dependency_options_add(d->command, source, words),
               *text, *errors;
    WORDS_ADD(words, "-E", "-dD", "-Wno-unknown-pragmas", "-Wno-unused-macros", "-x", "c", source->text);
    int status = process_run(words, &text, &errors);
    if (!status && !probes_needed(text)) {
        if (d->command->shows)
            printf("/* %s has no '#pragma weft', and is compiled as it is. */\n", source->text);
        return 0;
    }
    fputs(errors, stderr);
    if (status) return status;

    command_select(d->command, ROLE_WARNING, words);
    translation result = translate(text, words, macros_expand, d);
    if (!result.text && result.may_be_invalid) {
        words = flags_of(d);
        WORDS_ADD(words, "-fsyntax-only", "-Wno-unknown-pragmas", "-w", "-x", "c", source->text);
        if ((status = process_run(words, NULL, NULL))) return status;
    }
    fputs(result.messages, stderr);
    if (!result.text) return 1;
    if (d->command->shows) return fputs(translation_show(result.text), stdout) == EOF;
    dependencies_add(dependencies, result.files, command_has(d->command, "-MP"));
    d->has_kernels |= result.has_kernels;
    d->quiet = result.from_gcc ? quiet_gcc : quiet_clang;
    source->text = temporary_write(stem_with_suffix(source->text, ".i"), result.text);
    source->language = "cpp-output";
    return !source->text;
}

/* ccache takes the output of -E to be all that decides the object. */
static int fingerprint_append(driver *d, const argument *source)
{
    list *words = flags_of(d);
    const char *text, *errors, *path = command_option(d->command, "-o", ROLE_OUTPUT);
    WORDS_ADD(words, "-E", "-dD", "-w", "-x", "c", source->text);
    if (process_run(words, &text, &errors) || !probes_needed(text)) return 0;
    const char *lines = translation_fingerprint(text, macros_expand, d);
    if (!path || same(path, "-")) return fputs(lines, stdout) == EOF;
    FILE *output = fopen(path, "a");
    bool fails = !output || fputs(lines, output) == EOF;
    if (output && fclose(output)) fails = true;
    if (fails) perror(format("weftcc: error: %s", path));
    return fails;
}

static void libraries_add(const driver *d, list *words)
{
    WORDS_ADD(words, "-L", d->library_folder);
    /* An archive's own libraries must exist even if nothing uses them, so they are the user's to name. */
    if (command_has(d->command, "-static -static-pie")) return;
    WORDS_ADD(words, "-Wl,--push-state,--as-needed", "-lweft", "-Wl,--pop-state");
    if (!g_str_has_prefix(d->library_folder, "/usr/lib"))
        WORDS_ADD(words, "-Xlinker", "-rpath", "-Xlinker", d->library_folder);
}

/* Adds the part of an option that changes no result. With the whole, a link would also add crtfastmath.o,
 * which sets flush-to-zero for the process and so keeps generated kernels off devices. */
static void exact_part_add(list *words, const argument *a)
{
    if (same(a->text, "-Ofast")) WORDS_ADD(words, "-O3");
    if (among(a->text, "-Ofast -ffast-math -ffp-model=fast"))
        WORDS_ADD(words, "-fno-math-errno", "-fno-trapping-math");
    else if (same(a->text, "-funsafe-math-optimizations"))
        WORDS_ADD(words, "-fno-trapping-math");
    else if (!among(a->text,
                    "-fassociative-math -freciprocal-math -ffinite-math-only -fno-signed-zeros "
                    "-fno-honor-nans -fno-honor-infinities -fapprox-func -fsingle-precision-constant"))
        WORDS_ADD(words, a->text, a->value);
}

static int compiler_run(const driver *d)
{
    list *words = list_copy(d->command->compiler);
    const char *language = "none";
    /* A file with generated kernels must round as they do, and any object may have some. */
    bool has_source = false, is_exact = d->has_kernels || command_only_links(d->command);
    EACH (argument, a, d->command->arguments) {
        if (a->role == ROLE_WARNING) continue;
        bool is_file = a->role == ROLE_INPUT || a->role == ROLE_SOURCE;
        if (is_file && !same(language, a->language)) WORDS_ADD(words, "-x", language = a->language);
        has_source |= a->role == ROLE_SOURCE;
        if (is_exact)
            exact_part_add(words, a);
        else
            WORDS_ADD(words, a->text, a->value);
    }
    if (has_source) WORDS_ADD(words, "-I", d->include_folder);
    words_add(words, d->quiet);
    if (d->has_kernels) WORDS_ADD(words, "-ffp-contract=off");
    if (d->command->links) libraries_add(d, words);
    return process_run(words, NULL, NULL);
}

static int driver_run(char **words)
{
    const char *error = "the real compiler is weftcc itself; name GCC or Clang in WEFTCC_CC";
    const char *depth = g_getenv(DEPTH_MARK);
    driver d = {.command = depth && strlen(depth) >= DEEPEST_RUN ? NULL : command_parse(words, &error)};
    if (!d.command) {
        fprintf(stderr, "weftcc: error: %s\n", error);
        return 1;
    }
    if (d.command->asks_for_help) return fputs(usage, stdout) == EOF;
    g_setenv(DEPTH_MARK, format("%s+", depth ? depth : ""), true);
    folders_find(&d);
    int status = 0;
    EACH (argument, a, d.command->arguments) {
        if (a->role == ROLE_SOURCE && d.command->compiles) status |= source_translate(&d, a);
        if (a->role != ROLE_INPUT || !d.command->compiles) continue;
        if (same(a->text, "-") && same(a->language, "c++") && !(a->text = input_save())) return 1;
        status |= foreign_check(a, flags_of(&d));
    }
    if (status || d.command->shows) return status;
    status = compiler_run(&d);
    if (!command_has(d.command, "-E") || command_has(d.command, "-M -MM -dM -P -###")) return status;
    EACH (argument, a, d.command->arguments) {
        if (!status && a->role == ROLE_SOURCE && g_file_test(a->text, G_FILE_TEST_IS_REGULAR))
            status = fingerprint_append(&d, a);
    }
    return status;
}

int main(int argc, char **argv)
{
    (void)argc;
    int status = driver_run(argv + 1);
    pool_release();
    return status;
}
