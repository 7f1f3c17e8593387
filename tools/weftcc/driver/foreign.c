#include "driver/foreign.h"

#include "driver/process.h"
#include "syntax/probe.h"

#include <stdio.h>

static bool input_is(const argument *input, const char *languages, const char *suffixes)
{
    const char *suffix = strrchr(input->text, '.');
    return same(input->language, "none") ? suffix && among(suffix, suffixes)
                                         : among(input->language, languages);
}

/* A call needs no translation to submit a task whose definition weftcc has compiled. */
static bool prototype_starts(const char *text)
{
    bool returns_void = false;
    token t = token_read(text);
    for (; t.kind != TOKEN_END && !token_is(t, ";") && !token_is(t, "{"); t = token_read(t.end)) {
        returns_void |= token_is(t, "void");
        if (token_nesting(t) > 0) t = token_closing(t);
    }
    return returns_void && token_is(t, ";");
}

int foreign_check(const argument *input, list *words)
{
    const char *text = NULL, *remedy =
                                 "weftcc translates only C, not C++ or Objective-C; move this code to a C "
                                 "file, or use the calls of <weft.h>";
    char *content;
    if (!g_file_test(input->text, G_FILE_TEST_IS_REGULAR)) return 0;
    if (input_is(input, "cpp-output c++-cpp-output", ".i .ii")) {
        if (g_file_get_contents(input->text, &content, NULL, NULL)) text = pool_keep(content, g_free);
        remedy = "weftcc does not translate preprocessed text; give it the C source";
    } else if (input_is(input, "c++ objective-c objective-c++", ".cc .cp .cpp .cxx .c++ .C .CPP .m .mm")) {
        const char *const more[] = {"-E", "-w", "-x", input->language, input->text}, *errors;
        for (size_t i = 0; i < G_N_ELEMENTS(more); i++) list_add(words, more[i]);
        /* If it fails, so will the compilation, with better messages. */
        if (process_run(words, &text, &errors)) return 0;
    }
    if (!text) return 0;
    source *s = source_new(text);
    for (guint i = 0; i < s->lines->len; i++) {
        size_t offset = g_array_index(s->lines, source_line, i).offset;
        const char *pragma = pragma_words(text + offset);
        if (pragma && !(token_is(token_read(pragma), "task") && prototype_starts(strchrnul(pragma, '\n'))))
            source_report(s, offset, true, format("this pragma would be ignored: %s", remedy));
    }
    fputs(s->messages->str, stderr);
    return s->errors > 0;
}
